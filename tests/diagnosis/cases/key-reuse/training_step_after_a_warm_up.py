import jax
import jax.numpy as jnp


@jax.jit
def step(w, key):
    def loss(w):
        return jnp.mean((w * jax.random.bernoulli(key, 0.5, w.shape)) ** 2)

    return w - 0.1 * jax.grad(loss)(w)


w, key = jnp.ones(4), jax.random.key(0)
step(w, key).block_until_ready()
for _ in range(3):
    w = step(w, key)  # ! repeated-key: Every pass

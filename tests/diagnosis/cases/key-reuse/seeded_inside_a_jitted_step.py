import jax
import jax.numpy as jnp


@jax.jit
def langevin(x):
    return 0.9 * x + jax.random.normal(jax.random.key(0), x.shape)  # ! seed-in-loop: same seed


x = jnp.zeros(2)
for _ in range(5):
    x = langevin(x)  # ! origin

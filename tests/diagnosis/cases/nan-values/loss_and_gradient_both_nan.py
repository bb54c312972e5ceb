import jax
import jax.numpy as jnp


def loss(w, x, y):
    p = jax.nn.sigmoid(x * w)
    misses = jnp.log(1 - p)  # ! nan-from-finite: log(0) gives -inf
    return -jnp.mean(y * jnp.log(p) + (1 - y) * misses)  # ! origin


@jax.jit
def step(w, x, y):
    value, grads = jax.value_and_grad(loss)(w, x, y)
    return w - 0.1 * grads, value


w = 1.0
for _ in range(3):
    w, value = step(w, jnp.array([40.0, -1.0]), jnp.array([1.0, 0.0]))
    print(value)

import jax
import jax.numpy as jnp


def approach(x, goal):
    return jax.lax.scan(lambda x, _: ((x + goal) / 2, x), x, length=5)[0]  # ! compiled-again: its body


x = jnp.zeros(())
for _ in range(5):
    x = approach(x, x + 1)

# The advice, followed:
# - def approach(
# + @jax.jit\ndef approach(

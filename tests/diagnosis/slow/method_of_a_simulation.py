import jax
import jax.numpy as jnp


def diffuse(h):
    return h + 0.1 * (jnp.roll(h, 1, 0) + jnp.roll(h, 1, 1) - 2 * h)


class Plate:
    heat = jnp.ones((200, 200))

    def advance(self):
        self.heat = diffuse(self.heat)  # ! single-operations: Move the array work of `advance`


plate, tick = Plate(), 0
while tick < 600:  # ! origin
    plate.advance()
    tick += 1

# The advice, followed:
# - def diffuse(
# + @jax.jit\ndef diffuse(

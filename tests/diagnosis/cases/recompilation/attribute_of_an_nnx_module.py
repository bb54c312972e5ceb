import jax.numpy as jnp
from flax import nnx


class Picker(nnx.Module):
    def __init__(self):
        self.warmth = 1.0  # ! cure: self.warmth = nnx.Variable(jnp.ones(()))


@nnx.jit
def pick(picker, scores):
    return scores / picker.warmth


picker = Picker()
for turn in range(7):
    picker.warmth = 0.9**turn  # ! cure: picker.warmth[...] = 0.9**turn
    pick(picker, jnp.ones(2))  # ! changing-static-value: `picker.warmth` in an `nnx.Variable`

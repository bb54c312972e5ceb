import jax
import jax.numpy as jnp
from flax import nnx


class Counter(nnx.Module):
    def __init__(self):
        self.count = nnx.Variable(jnp.array(0))


counter = Counter()


@jax.jit
def step(x):
    counter.count[...] += 1  # ! flax-object-changed


step(1.0)

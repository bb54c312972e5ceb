import jax
import jax.numpy as jnp
from flax import nnx


class Counter(nnx.Module):
    def __init__(self):
        self.count = nnx.Variable(jnp.array(0))


counter = Counter()


@jax.jit  # ! cure: @nnx.jit
def step():  # ! cure: def step(counter):
    counter.count[...] += 1  # ! flax-object-changed: Pass the object in


step()  # ! cure: step(counter)

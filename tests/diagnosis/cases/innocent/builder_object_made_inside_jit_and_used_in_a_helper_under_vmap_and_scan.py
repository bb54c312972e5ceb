import jax
import jax.numpy as jnp
from jax import lax


class Tape:
    def __init__(self):
        self.items = []

    def add(self, x):
        self.items.append(x)


@jax.jit
def f(x):
    tape = Tape()
    tape.add(jax.vmap(lambda v: v * 2)(x))
    tape.add(lax.scan(lambda c, v: (c + v, c), 0.0, x)[1])
    return sum(tape.items)


f(jnp.ones(3))

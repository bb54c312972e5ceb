import jax
import jax.numpy as jnp


class Model:
    def __init__(self):
        self.many = jax.vmap(self.one, (None, 0))  # ! in-axes-count: object of a method  # ! cure: self.many = jax.vmap(self.one, (0,))

    def one(self, x):
        return x.sum()


model = Model()
model.many(jnp.ones((3, 2)))

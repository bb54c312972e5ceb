import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Particle:
    def __init__(self, x):
        self.x = x

    def tree_flatten(self):
        return (self.x,), None

    @classmethod
    def tree_unflatten(cls, _, leaves):
        return cls(*leaves)

    def moved(self):
        self.x = self.x + 1
        return self


p = Particle(jnp.zeros(2))
for _ in range(3):
    p = jax.jit(Particle.moved)(p)

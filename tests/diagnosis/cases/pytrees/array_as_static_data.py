import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Masked:
    def __init__(self, x, mask):
        self.x, self.mask = x, mask

    def tree_flatten(self):
        return (self.x,), (self.mask,)  # ! array-in-static-data: `item.mask`  # ! cure: return (self.x, self.mask), ()

    @classmethod
    def tree_unflatten(cls, static, children):
        return cls(*children, *static)


total = jax.jit(lambda m: (m.x * m.mask).sum())
for item in (Masked(jnp.ones(2), jnp.ones(2)), Masked(jnp.ones(2), jnp.zeros(2))):
    total(item)

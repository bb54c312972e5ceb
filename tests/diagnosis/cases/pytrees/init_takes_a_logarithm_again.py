import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Scale:
    def __init__(self, value):
        self.log = jnp.log(value)  # ! rebuilt-differently: `scale.log` is 2.303 outside, but 0.834 inside

    def tree_flatten(self):
        return (self.log,), None

    @classmethod
    def tree_unflatten(cls, static, children):
        return cls(*children)  # ! origin


@jax.jit
def apply(by, x):
    return jnp.exp(by.log) * x


scale = Scale(10.0)
apply(scale, jnp.ones(2))

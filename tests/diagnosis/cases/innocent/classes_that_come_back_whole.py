import jax
import jax.numpy as jnp
import numpy as np


@jax.tree_util.register_pytree_node_class
class Direction:
    made = 0

    def __init__(self, vector, power=1, note=""):
        self.vector = vector / jnp.linalg.norm(vector)
        self.largest = self.vector.max()
        self.power = power
        self.note = note

    def tree_flatten(self):
        return (self.vector,), self.power

    @classmethod
    def tree_unflatten(cls, power, children):
        return cls(*children, power)


@jax.tree_util.register_pytree_node_class
class Scale:
    def __init__(self, value):
        self.log = jnp.log(value)

    def tree_flatten(self):
        return (self.log,), None

    @classmethod
    def tree_unflatten(cls, static, children):
        scale = object.__new__(cls)
        (scale.log,) = children
        return scale


def along(direction, scales):
    return direction.vector**direction.power * direction.largest * scales["z"].log / scales["a"].log


north = Direction(np.array([3.0, 4.0]), 2, note="never read")
both = {"z": Scale(3.0), "a": Scale(jnp.array([5.0, 7.0]))}
jax.jit(along)(north, both)
jax.jit(along, donate_argnums=0)(Direction(jnp.ones(2)), scales=both)
jax.grad(lambda scale: scale.log**2)(both["z"])
jax.jit(jax.vmap(lambda scale: scale.log))(both["a"])

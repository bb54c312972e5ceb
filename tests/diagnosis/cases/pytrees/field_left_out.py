import jax
import jax.numpy as jnp


@jax.tree_util.register_pytree_node_class
class Body:
    def __init__(self, speed, drag=0.0):
        self.speed = speed
        self.drag = drag

    def slowed(self):
        return self.speed * (1 - self.drag)

    def tree_flatten(self):
        return (self.speed,), ()  # ! rebuilt-differently: Flatten `drag` too  # ! cure: return (self.speed,), (self.drag,)

    @classmethod
    def tree_unflatten(cls, static, children):
        return cls(*children, *static)


@jax.jit
def advance(world):
    return world["ball"].slowed()


scene = {"ball": Body(jnp.ones(2), drag=0.5)}
advance(scene)

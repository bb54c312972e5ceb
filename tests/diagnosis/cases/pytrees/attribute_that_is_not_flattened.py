import jax


@jax.tree_util.register_pytree_node_class
class Spring:
    def __init__(self, length, stiffness):
        self.length, self.stiffness = length, stiffness

    def tree_flatten(self):
        return (self.length,), None  # ! field-not-rebuilt: Flatten `stiffness` too  # ! cure: return (self.length, self.stiffness), None

    @classmethod
    def tree_unflatten(cls, static, children):
        spring = object.__new__(cls)
        (spring.length,) = children  # ! cure: spring.length, spring.stiffness = children
        return spring


spring = Spring(1.0, 5.0)
jax.jit(lambda s: s.length * s.stiffness)(spring)

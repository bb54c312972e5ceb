import jax


@jax.tree_util.register_pytree_node_class
class Box:
    def __init__(self, x):
        self.x = x

    def tree_flatten(self):
        return (self.x,)  # ! flatten-result: the pair  # ! cure: return (self.x,), None

    @classmethod
    def tree_unflatten(cls, static, children):
        return cls(*children)


box = Box(1.0)
jax.jit(lambda b: b.x)(box)

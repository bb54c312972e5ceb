import jax


class Box:
    def __init__(self, x):
        self.x = x


def flatten(box):
    return (box.x,), None


def unflatten(children):  # ! unflatten-signature: those two parameters  # ! cure: def unflatten(static, children):
    return Box(*children)


jax.tree_util.register_pytree_node(Box, flatten, unflatten)
box = Box(1.0)
jax.jit(lambda b: b.x)(box)

import jax


class Normal:
    def __init__(self, mean, spread):
        self.mean, self.spread = mean, spread


def take_apart(normal):
    return (normal.spread, normal.mean), None  # ! origin


def put_together(static, children):
    return Normal(*children)  # ! rebuilt-differently: in the order  # ! cure: return Normal(*children[::-1])


jax.tree_util.register_pytree_node(Normal, take_apart, put_together)
prior = Normal(1.0, 2.0)
jax.jit(lambda normal: normal.mean / normal.spread)(prior)

import jax


@jax.custom_vjp  # ! rule-not-attached: same.defvjp
def same(x):
    return x


jax.grad(same)(1.0)

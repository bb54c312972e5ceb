import jax


@jax.custom_vjp  # ! rule-not-attached: same.defvjp
def same(x):
    return x


jax.grad(same)(1.0)  # ! cure: same.defvjp(lambda x: (x, None), lambda saved, g: (g,)); jax.grad(same)(1.0)

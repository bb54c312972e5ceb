import jax


@jax.custom_vjp  # ! custom-derivatives: same.defvjp
def same(x):
    return x


jax.grad(same)(1.0)

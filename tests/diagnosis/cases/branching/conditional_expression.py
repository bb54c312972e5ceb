import jax


@jax.jit
def sign(x):
    return 1.0 if x > 0 else -1.0  # ! traced-condition: the argument `x`  # ! cure: return jax.numpy.where(x > 0, 1.0, -1.0)


sign(0.5)

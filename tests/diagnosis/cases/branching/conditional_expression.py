import jax


@jax.jit
def sign(x):
    return 1.0 if x > 0 else -1.0  # ! traced-condition: the argument `x`


sign(0.5)

import jax


@jax.jit
def grow(x, years):
    for _ in range(years):  # ! traced-range: no reverse-mode gradient
        x = 1.1 * x
    return x


jax.grad(grow)(1.0, 3)

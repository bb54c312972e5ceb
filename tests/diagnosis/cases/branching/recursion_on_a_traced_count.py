import jax


@jax.jit
def power(x, n):
    if n == 0:  # ! traced-condition: static
        return 1.0
    return x * power(x, n - 1)


power(2.0, 3)

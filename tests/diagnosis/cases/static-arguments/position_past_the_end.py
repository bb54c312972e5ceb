import jax


def power(x, n):
    return x**n


fast = jax.jit(power, static_argnums=2)  # ! no-such-static: `n` is 1  # ! cure: fast = jax.jit(power, static_argnums=1)

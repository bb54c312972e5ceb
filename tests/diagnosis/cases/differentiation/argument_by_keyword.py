import jax


def energy(x, k):
    return k * x**2


force = jax.grad(energy, argnums=1)
force(1.0, k=2.0)  # ! no-such-argnum: Pass `k` by position  # ! cure: force(1.0, 2.0)

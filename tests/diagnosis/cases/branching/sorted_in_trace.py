import jax


@jax.jit
def median(a, b, c):
    return sorted([a, b, c])[1]  # ! hidden-branch: jnp.sort


median(1.0, 2.0, 3.0)

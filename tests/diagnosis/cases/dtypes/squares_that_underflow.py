import jax
import jax.numpy as jnp


@jax.jit
def shares(charges, distances):
    forces = charges**2 / distances  # ! precision-makes-nan: underflows  # ! cure: forces = (charges * 1e20) ** 2 / distances
    return forces / forces.sum()  # ! origin


print(shares(jnp.array([1.6e-24, 3.2e-24]), jnp.array([1.0, 2.0])))

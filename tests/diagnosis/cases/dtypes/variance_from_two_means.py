import jax
import jax.numpy as jnp


@jax.jit
def spread(pressures):
    return jnp.mean(pressures**2) - jnp.mean(pressures) ** 2  # ! precision-lost: cancels  # ! cure: return jnp.mean((pressures - pressures.mean()) ** 2)


print(spread(101_325 + jnp.array([0.5, -1.0, 2.0, -1.5])))

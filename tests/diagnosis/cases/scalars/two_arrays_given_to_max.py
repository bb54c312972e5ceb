import jax
import jax.numpy as jnp


@jax.jit
def peak(day, night):
    return jnp.max(day, night)  # ! array-as-option: `night` lands in the parameter `axis`  # ! cure: return jnp.maximum(day, night)


peak(jnp.ones(3), jnp.ones(3))

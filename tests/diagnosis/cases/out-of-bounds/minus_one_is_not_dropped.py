import jax.numpy as jnp

x, kept = jnp.zeros(3), jnp.array([True, False])
at = jnp.where(kept, jnp.arange(2), -1)  # ! cure: at = jnp.where(kept, jnp.arange(2), len(x))
print(x.at[at].set(1.0, mode="drop"))  # ! negative-sentinel: last element

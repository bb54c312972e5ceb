import jax.numpy as jnp
import optax

params = jnp.ones(3)
state = optax.adam.init(params)  # ! missing-state: `optax.adam(1e-3)`  # ! cure: state = optax.adam(1e-3).init(params)

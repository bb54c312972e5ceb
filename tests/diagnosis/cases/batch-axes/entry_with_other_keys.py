import jax
import jax.numpy as jnp

batch = {"x": jnp.ones(3), "scale": 2.0}
scaled = jax.vmap(lambda b: b["x"] * b["scale"], ({"x": 0},))  # ! in-axes-structure: At `["scale"]`  # ! cure: scaled = jax.vmap(lambda b: b["x"] * b["scale"], ({"x": 0, "scale": None},))
scaled(batch)

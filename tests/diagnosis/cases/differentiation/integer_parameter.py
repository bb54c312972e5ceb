import jax
import jax.numpy as jnp

params = {
    "w": jnp.ones(2),
    "b": jnp.array([0, 0]),  # ! integer-input: `params["b"]`  # ! cure: "b": jnp.array([0, 0], dtype=float),
}
jax.grad(lambda p: (p["w"] + p["b"]).sum())(params)

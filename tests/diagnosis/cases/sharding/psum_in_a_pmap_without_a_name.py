import jax
import jax.numpy as jnp
from jax import lax


def share(x):
    return x / lax.psum(x, "batch")  # ! origin


shares = jax.pmap(share)  # ! collective-axis: `axis_name="batch"`  # ! cure: shares = jax.pmap(share, axis_name="batch")
shares(jnp.ones(jax.device_count()))

import jax
import jax.numpy as jnp


def share(votes):
    return votes / jax.lax.psum(votes, "parties")  # ! origin


shares = jax.vmap(share)  # ! unbound-axis: `axis_name="parties"`  # ! cure: shares = jax.vmap(share, axis_name="parties")
shares(jnp.ones(3))

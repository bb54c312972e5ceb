# Two large numbers are subtracted, and the variance is lost in their rounding.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array, P, lax
from jax.sharding import Mesh


def standardise_block(block: Array) -> tuple[Array, Array]:
    mean = lax.pmean(block.mean(axis=0), "rows")
    variance = lax.pmean(jnp.mean(block**2, axis=0), "rows") - mean**2
    return (block - mean) / jnp.sqrt(variance + 1e-5), mean


@jax.jit
def standardise_across(batch: Array) -> tuple[Array, Array]:
    mesh = Mesh(jax.devices(), ("rows",))
    on_each_device = jax.shard_map(
        standardise_block, mesh=mesh, in_specs=P("rows"), out_specs=(P("rows"), P())
    )
    return on_each_device(batch)

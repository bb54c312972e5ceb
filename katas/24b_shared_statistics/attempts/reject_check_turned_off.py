# The error is gone, and each device still has a mean of its own.
# Fails: values

import jax
import jax.numpy as jnp
from jax import Array, P
from jax.sharding import Mesh


def standardise_block(block: Array) -> tuple[Array, Array]:
    mean = block.mean(axis=0)
    variance = block.var(axis=0)
    return (block - mean) / jnp.sqrt(variance + 1e-5), mean


@jax.jit
def standardise_across(batch: Array) -> tuple[Array, Array]:
    mesh = Mesh(jax.devices(), ("rows",))
    on_each_device = jax.shard_map(
        standardise_block,
        mesh=mesh,
        in_specs=P("rows"),
        out_specs=(P("rows"), P()),
        check_vma=False,
    )
    return on_each_device(batch)

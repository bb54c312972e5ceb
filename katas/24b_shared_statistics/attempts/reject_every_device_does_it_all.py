# Each device is given the whole batch.
# Fails: sharding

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
    on_each_device = jax.shard_map(standardise_block, mesh=mesh, in_specs=P(), out_specs=(P(), P()))
    return on_each_device(batch)

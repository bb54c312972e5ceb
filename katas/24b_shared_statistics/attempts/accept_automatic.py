# The compiler puts the collectives in.

import jax
import jax.numpy as jnp
from jax import Array, P, lax
from jax.sharding import Mesh


@jax.jit
def standardise_across(batch: Array) -> tuple[Array, Array]:
    mesh = Mesh(jax.devices(), ("rows",))
    batch = lax.with_sharding_constraint(batch, jax.NamedSharding(mesh, P("rows")))
    mean = batch.mean(axis=0)
    return (batch - mean) / jnp.sqrt(batch.var(axis=0) + 1e-5), mean

import jax
import jax.numpy as jnp
from jax import Array, P, lax
from jax.sharding import Mesh


def standardise_block(block: Array) -> tuple[Array, Array]:
    mean = lax.pmean(block.mean(axis=0), "rows")
    variance = lax.pmean(jnp.mean((block - mean) ** 2, axis=0), "rows")
    return (block - mean) / jnp.sqrt(variance + 1e-5), mean


@jax.jit
def standardise_across(batch: Array) -> tuple[Array, Array]:
    """Return the standardised batch, split over the devices, and each feature's mean."""
    mesh = Mesh(jax.devices(), ("rows",))
    on_each_device = jax.shard_map(
        standardise_block, mesh=mesh, in_specs=P("rows"), out_specs=(P("rows"), P())
    )
    return on_each_device(batch)


if __name__ == "__main__":
    jax.config.update("jax_num_cpu_devices", 4)
    example = (jnp.arange(16.0).reshape(8, 2),)
    print("eagerly:", standardise_across(*example))
    print("under jit:", jax.jit(standardise_across)(*example))

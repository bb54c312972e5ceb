from functools import partial

import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(jax.devices(), "data")


@partial(jax.shard_map, mesh=mesh, in_specs=P("data"), out_specs=P())  # ! refused-spec: lax.psum
def total(block):
    return block.sum()


total(jnp.ones(8))  # ! origin

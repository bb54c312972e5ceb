"""Each device gets an equal block, and 5 rows do not divide by 2. Pad them."""

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)
rows = NamedSharding(Mesh(jax.devices("cpu"), "data"), PartitionSpec("data"))
batch = jax.device_put(jnp.ones(5), rows)
print(jax.jit(jnp.sum)(batch))

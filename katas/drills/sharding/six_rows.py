"""6 rows divide by 2. `jit` adds what the devices must tell each other to get the sum."""

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)
rows = NamedSharding(Mesh(jax.devices("cpu"), "data"), PartitionSpec("data"))
batch = jax.device_put(jnp.ones(6), rows)
print(jax.jit(jnp.sum)(batch))

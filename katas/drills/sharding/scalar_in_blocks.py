"""A scalar has no axis to cut into blocks. `PartitionSpec()` copies it to every device."""

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding, PartitionSpec

jax.config.update("jax_num_cpu_devices", 2)
rows = NamedSharding(Mesh(jax.devices("cpu"), "data"), PartitionSpec("data"))
rate = jax.device_put(jnp.array(0.1), rows)
print(rate)

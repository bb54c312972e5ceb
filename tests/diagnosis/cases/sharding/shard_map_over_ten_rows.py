import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(jax.devices(), "data")
double = jax.shard_map(lambda b: 2 * b, mesh=mesh, in_specs=P("data"), out_specs=P("data"))  # ! origin
x = jnp.ones((10, 2))
double(x)  # ! indivisible-axis: Pad that axis to 12  # ! cure: double(jnp.pad(x, ((0, 2), (0, 0))))

import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(jax.devices(), "data")
rate = jnp.array(0.1)
jax.device_put(rate, NamedSharding(mesh, P("data")))  # ! spec-too-long: the spec `P()`  # ! cure: jax.device_put(rate, NamedSharding(mesh, P()))

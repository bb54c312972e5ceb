import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
rows = NamedSharding(Mesh(jax.devices(), "data"), P("data"))
state = {"w": jnp.ones((8, 2)), "step": jnp.array(0)}
jax.device_put(state, rows)  # ! spec-too-long: `state["step"]` has rank 0

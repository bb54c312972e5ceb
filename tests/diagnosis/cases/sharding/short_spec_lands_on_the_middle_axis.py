import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = Mesh(jax.devices(), "rows")
frames = jnp.ones((4, 3, 8))
split = NamedSharding(mesh, P(None, "rows"))  # ! cure: split = NamedSharding(mesh, P(None, None, "rows"))
jax.device_put(frames, split)  # ! indivisible-axis: `P(None, None, "rows")`

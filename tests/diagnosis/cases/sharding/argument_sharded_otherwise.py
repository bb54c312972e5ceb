import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = Mesh(jax.devices(), "data")
rows = NamedSharding(mesh, P("data"))
norm = jax.jit(jnp.linalg.norm, in_shardings=rows)  # ! origin
x = jax.device_put(jnp.ones((4, 4)), NamedSharding(mesh, P(None, "data")))  # ! origin
norm(x)  # ! other-sharding: like `rows`  # ! cure: norm(jax.device_put(x, rows))

import jax
import jax.numpy as jnp
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.make_mesh((4,), ("data",), axis_types=(jax.sharding.AxisType.Explicit,))
x = jax.device_put(jnp.ones((8, 2)), NamedSharding(mesh, P("data")))
gram = x.T @ x  # ! ambiguous-sharding: 8@data  # ! cure: gram = jnp.matmul(x.T, x, out_sharding=NamedSharding(mesh, P()))

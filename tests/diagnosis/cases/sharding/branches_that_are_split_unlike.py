import jax
import jax.numpy as jnp
from jax import lax
from jax.sharding import NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
mesh = jax.make_mesh((4,), ("data",), axis_types=(jax.sharding.AxisType.Explicit,))
x = jax.device_put(jnp.ones(8), NamedSharding(mesh, P("data")))
with jax.set_mesh(mesh):
    lax.cond(True, lambda: x, lambda: jnp.zeros(8))  # ! ambiguous-sharding: float32[8@data] and float32[8]  # ! cure: lax.cond(True, lambda: x, lambda: jax.sharding.reshard(jnp.zeros(8), P("data")))

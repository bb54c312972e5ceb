import jax
import jax.numpy as jnp
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices(), "data")
x = jax.device_put(jnp.ones(4), mesh)  # ! refused-spec: NamedSharding(mesh  # ! cure: x = jax.device_put(jnp.ones(4), NamedSharding(mesh, P("data")))

import jax
import jax.numpy as jnp
from jax.sharding import PartitionSpec as P

mesh = jax.make_mesh((1,), ("rows",), axis_types=(jax.sharding.AxisType.Auto,))
slopes = jax.vmap(jax.grad(lambda row: jnp.sum(row**2)))
print(jax.shard_map(slopes, mesh=mesh, in_specs=P("rows"), out_specs=P("rows"))(jnp.ones((2, 2))))

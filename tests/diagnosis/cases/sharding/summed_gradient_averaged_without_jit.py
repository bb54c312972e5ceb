import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = Mesh(jax.devices(), "rows")


def loss(slope, xs):
    return jnp.mean(jnp.tanh(xs * slope))


def mean_gradient(slope, xs):
    gradient = jax.grad(loss)(slope, xs)  # ! gradient-summed-over-devices: too large  # ! cure: gradient = jax.grad(loss)(jax.lax.pcast(slope, "rows", to="varying"), xs)
    return jax.lax.pmean(gradient, "rows")  # ! origin


spread = jax.shard_map(mean_gradient, mesh=mesh, in_specs=(P(), P("rows")), out_specs=P())
print(spread(jnp.float32(0.5), jnp.arange(4.0)))

import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = Mesh(jax.devices(), "rows")


def loss(slope, xs):
    return jnp.mean(jnp.tanh(xs * slope))


def own_gradient(slope, xs):
    return jax.grad(loss)(slope, xs)[None]  # ! gradient-summed-over-devices: each device's own result  # ! cure: return jax.grad(loss)(jax.lax.pcast(slope, "rows", to="varying"), xs)[None]


spread = jax.shard_map(own_gradient, mesh=mesh, in_specs=(P(), P("rows")), out_specs=P("rows"))
print(jax.jit(spread)(0.5, jnp.arange(4.0)))

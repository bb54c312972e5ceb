import jax
import jax.numpy as jnp
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 2)
mesh = Mesh(jax.devices(), "rows")


def loss(slope, xs):
    return jnp.mean(jnp.tanh(xs * slope))


def of_the_mean_loss(slope, xs):
    gradient = jax.grad(lambda s: jax.lax.pmean(loss(s, xs), "rows"))(slope)  # ! not: gradient-summed-over-devices
    return jax.lax.pmean(gradient, "rows"), xs


def step_and_predict(slope, xs):
    slope -= jax.grad(loss)(slope, xs) / 2  # ! not: gradient-summed-over-devices
    return jax.lax.pmean(loss(slope, xs), "rows"), slope * xs


for body in (of_the_mean_loss, step_and_predict):
    spread = jax.shard_map(body, mesh=mesh, in_specs=(P(), P("rows")), out_specs=(P(), P("rows")))
    print(jax.jit(spread)(0.5, jnp.arange(4.0)))

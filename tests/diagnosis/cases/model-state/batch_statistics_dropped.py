import jax
import jax.numpy as jnp
import optax
from flax import linen as nn

model, x, tx = nn.BatchNorm(False), jnp.arange(6.0).reshape(2, 3), optax.sgd(0.1)
variables = model.init(jax.random.key(0), x)


def loss(params, stats):
    y, new = model.apply({"params": params, "batch_stats": stats}, x, mutable=["batch_stats"])  # ! origin
    return (y**2).mean(), new


@jax.jit
def step(params, stats):
    grads, _ = jax.grad(loss, has_aux=True)(params, stats)  # ! state-dropped: running statistics
    return jax.tree.map(lambda p, g: p - 0.1 * g, params, grads)


params = variables["params"]
for _ in range(2):
    params = step(params, variables["batch_stats"])

import equinox as eqx
import jax.numpy as jnp


@eqx.filter_jit(donate="all")
def step(weights, batch):
    return weights + batch, 2 * batch


weights, batch = jnp.ones(3), jnp.ones(3)
weights, _ = step(weights, batch)  # ! origin
print(batch.mean())  # ! used-after-donation: `batch` was donated to `step`

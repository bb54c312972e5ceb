import jax
import jax.numpy as jnp


@jax.jit
def mean_change(before, after):
    change = (after - before).astype(jnp.uint8)  # ! precision-lost: casts -10 to uint8  # ! cure: change = (after - before).astype(jnp.int32)
    return change.mean()


print(mean_change(jnp.array([30, 50, 70]), jnp.array([20, 55, 72])))

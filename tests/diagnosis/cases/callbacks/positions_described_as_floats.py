import jax
import jax.numpy as jnp
import numpy as np


def step(total, row):
    order = jax.pure_callback(np.argsort, row, row)  # ! callback-result-dtype: returned int32  # ! cure: order = jax.pure_callback(np.argsort, jax.ShapeDtypeStruct((3,), "int32"), row)
    return total + order, None


print(jax.lax.scan(step, jnp.zeros(3), jnp.ones((2, 3)))[0])

from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, donate_argnums=0)
def learn(params, target):
    return params + 0.1 * target


params = jnp.ones(3)
target = params  # ! donated-twice: donates it and reads it too  # ! cure: target = jnp.copy(params)
params = learn(params, target)  # ! origin

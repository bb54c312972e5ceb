from functools import partial

import jax
import jax.numpy as jnp


@partial(jax.jit, donate_argnums=0)
def step(params):
    return jax.tree.map(lambda w: 0.9 * w, params)


params = {"w": jnp.ones(3)}
for epoch in range(3):
    params = step(params)  # ! origin
    if epoch == 1:
        best = params  # ! used-after-donation: `best["w"]` cannot be read  # ! cure: best = jax.tree.map(jnp.copy, params)
print(best["w"].sum())  # ! origin

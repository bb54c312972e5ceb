"""An entry of `in_axes` may stand for a whole pytree. `None` shares every leaf of the dict."""

import jax
import jax.numpy as jnp


def line(params, x):
    return params["slope"] * x + params["offset"]


params = {"slope": 2.0, "offset": 1.0}
print(jax.vmap(line, in_axes=(None, 0))(params, jnp.ones(3)))

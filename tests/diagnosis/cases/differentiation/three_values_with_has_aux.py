from functools import partial

import equinox as eqx
import jax.numpy as jnp


@partial(eqx.filter_value_and_grad, has_aux=True)
def loss(w):
    return w.sum(), w.max(), w.min()  # ! no-aux-returned: w.sum(), (w.max(), w.min())  # ! cure: return w.sum(), (w.max(), w.min())


loss(jnp.ones(2))

import equinox as eqx
import jax.numpy as jnp


@eqx.filter_jit
def clip(levels):
    return 0.0 if levels["top"] < 5 else 5.0  # ! traced-condition: the argument `levels["top"]` of `clip`


clip({"top": jnp.array(1.0)})

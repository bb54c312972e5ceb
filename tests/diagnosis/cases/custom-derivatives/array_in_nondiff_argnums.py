from functools import partial

import jax


@partial(jax.custom_vjp, nondiff_argnums=(1,))  # ! traced-nondiff-argument: `mask` is traced  # ! cure: @jax.custom_vjp
def masked(x, mask):
    return x * mask


masked.defvjp(lambda x, mask: (x * mask, None), lambda mask, saved, g: (g * mask,))  # ! cure: masked.defvjp(lambda x, mask: (x * mask, mask), lambda mask, g: (g * mask, None))
jax.jit(lambda x, keep: masked(x, keep))(1.0, 1.0)

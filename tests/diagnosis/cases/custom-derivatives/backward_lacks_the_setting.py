from functools import partial

import jax


@partial(jax.custom_vjp, nondiff_argnums=(1,))
def reverse(x, strength):
    return x


def backward(saved, g):  # ! rule-signature: (strength, residuals, g)  # ! cure: def backward(strength, saved, g):
    return (-g,)


reverse.defvjp(lambda x, strength: (x, None), backward)
jax.grad(reverse)(1.0, 0.5)

import jax
import jax.numpy as jnp


def update(params, x):
    def loss(p):
        out = p * x
        return out.sum(), out  # ! origin

    both = jax.value_and_grad(loss)  # ! missing-has-aux: (value, aux), grads  # ! cure: both = jax.value_and_grad(loss, has_aux=True)
    return both(params)


jax.jit(update)(1.0, jnp.ones(2))

import jax
import jax.numpy as jnp


def loss(w):
    target = w.detach()  # ! torch-autograd: `jax.lax.stop_gradient(w)`  # ! cure: target = jax.lax.stop_gradient(w)
    return ((w - 2 * target) ** 2).sum()


jax.grad(loss)(jnp.ones(2))

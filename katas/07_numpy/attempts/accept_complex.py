# Each link is a complex number.

import jax.numpy as jnp


def fingertip(angles, lengths):
    tip = jnp.sum(lengths * jnp.cumprod(jnp.exp(1j * angles)))
    return jnp.stack([tip.real, tip.imag])

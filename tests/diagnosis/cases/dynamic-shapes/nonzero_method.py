import jax
import jax.numpy as jnp

jax.jit(lambda x: (x > 0).nonzero())(jnp.arange(3))  # ! data-dependent-count: size=

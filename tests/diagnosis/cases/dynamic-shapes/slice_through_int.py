import jax
import jax.numpy as jnp

jax.jit(lambda x, share: x[: int(share * 6)])(jnp.ones(6), 0.5)  # ! traced-slice

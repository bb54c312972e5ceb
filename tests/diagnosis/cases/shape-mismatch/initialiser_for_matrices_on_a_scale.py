import jax
import jax.numpy as jnp
from flax import linen

start = linen.initializers.xavier_uniform()  # ! cure: start = linen.initializers.ones


class Normalised(linen.Module):
    @linen.compact
    def __call__(self, tokens):
        return linen.LayerNorm(scale_init=start)(tokens)  # ! initialiser-for-a-matrix: `jax.nn.initializers.ones`


Normalised().init(jax.random.key(0), jnp.ones((2, 8)))

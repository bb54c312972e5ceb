import flax.linen as nn
import jax
import jax.numpy as jnp

start = nn.initializers.xavier_uniform()
layer = nn.Dense(4, kernel_init=start, bias_init=start)  # ! cure: layer = nn.Dense(4, kernel_init=start, bias_init=jax.nn.initializers.zeros)
layer.init(jax.random.key(0), jnp.ones(3))  # ! initialiser-for-a-matrix: `bias_init` is an initialiser for a matrix

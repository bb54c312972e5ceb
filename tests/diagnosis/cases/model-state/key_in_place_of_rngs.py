import jax
from flax import nnx

key = jax.random.key(0)
layer = nnx.Linear(3, 2, rngs=key)  # ! rngs-object: `nnx.Rngs(key)`  # ! cure: layer = nnx.Linear(3, 2, rngs=nnx.Rngs(key))

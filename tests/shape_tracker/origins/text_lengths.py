import jax
import jax.numpy as jnp
import numpy as np

tokens = np.random.default_rng(0).integers(0, 50, (4, 12))
inputs = tokens[:, :-1]  # origin
mask = tokens != 0


@jax.jit
def token_losses(table, ids):
    logits = table[ids]
    return -jax.nn.log_softmax(logits)[..., 0]


table = jnp.ones((50, 7))
losses = token_losses(table, inputs)
print(jnp.sum(losses * mask) / mask.sum())  # fails

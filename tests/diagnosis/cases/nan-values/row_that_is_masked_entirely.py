import jax
import jax.numpy as jnp


@jax.jit
def attend(scores, mask):
    return jax.nn.softmax(jnp.where(mask, scores, -jnp.inf))  # ! nan-from-finite: (-inf) - (-inf)  # ! cure: return jax.nn.softmax(jnp.where(mask, scores, -1e9))


print(attend(jnp.ones((2, 2)), jnp.array([[True, False], [False, False]])))

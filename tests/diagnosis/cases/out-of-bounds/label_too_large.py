import jax
import jax.numpy as jnp


@jax.jit
def nll(logits, labels):
    return -logits[jnp.arange(3), labels].mean()  # ! index-past-the-end: index 4


nll(jnp.ones((3, 4)), jnp.array([0, 1, 2]))
nll(jnp.ones((3, 4)), jnp.array([1, 4, 2]))

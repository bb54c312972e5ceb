import jax
import jax.numpy as jnp


@jax.jit
def evaluate(x):
    report = {"loss": x.sum(), "split": "test"}  # ! origin
    return report  # ! non-arrays: ["split"]


evaluate(jnp.ones(2))

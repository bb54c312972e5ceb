import jax
import jax.numpy as jnp


@jax.jit
def evaluate(x):
    report = {"loss": x.sum(), "split": "test"}  # ! origin  # ! cure: report = {"loss": x.sum()}
    return report  # ! non-array-result: ["split"]


evaluate(jnp.ones(2))

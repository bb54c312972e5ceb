import jax
import jax.numpy as jnp


def load():
    return {
        "x": jnp.ones(3),
        "label": "cat",  # ! origin
    }


step = jax.jit(jax.grad(lambda w, data: (w * data["x"]).sum()))
batch = load()
step(1.0, batch)  # ! non-array-argument: `batch["label"]`  # ! cure: step(1.0, {"x": batch["x"]})

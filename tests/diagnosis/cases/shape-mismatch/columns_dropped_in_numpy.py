import jax
import jax.numpy as jnp
import numpy as np


def load():
    table = np.ones((20, 6))
    inputs = table[:, 1:-1]  # ! origin  # ! cure: inputs = table[:, :-1]
    return {"inputs": inputs / 2, "targets": table[:, -1]}


@jax.jit
def predict(weights, inputs):
    return inputs @ weights  # ! shapes-differ: axis 1 of `inputs` has 4


data = load()
predict(jnp.zeros(5), data["inputs"])

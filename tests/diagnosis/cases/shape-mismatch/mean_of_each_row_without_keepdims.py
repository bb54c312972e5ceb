import jax.numpy as jnp


def centred(scores):
    means = scores.mean(axis=1)  # ! origin  # ! cure: means = scores.mean(axis=1, keepdims=True)
    return scores - means  # ! shapes-differ: `keepdims=True`


print(centred(jnp.ones((4, 3))))

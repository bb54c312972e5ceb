import jax.numpy as jnp
import numpy as np


def average(scores):
    table = np.array(scores)
    return table[~np.isnan(table)].mean()


scores = []
for hits in jnp.array([[1.0], [0.0]]):
    scores.append(float(hits.sum() / hits.sum()))  # ! not: nan-from-finite
print(average(scores))

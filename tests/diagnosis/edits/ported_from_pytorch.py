# ! gets: (xp.expand_dims(x, -1) ** 2).mean(axis=0)
from jax import jit, numpy as xp


@jit
def power(x):
    return x.unsqueeze(-1).pow(2).mean(dim=0)


assert power(xp.array([1.0, 3.0])).tolist() == [5]

import jax
import jax.numpy as jnp
import scipy.optimize
from jax import random

key = random.key(0)


@jax.jit
def objective(m):
    return jnp.mean((random.normal(key, (20,)) - m) ** 2)


print(scipy.optimize.minimize_scalar(lambda m: float(objective(m)), options={"maxiter": 3}).x)

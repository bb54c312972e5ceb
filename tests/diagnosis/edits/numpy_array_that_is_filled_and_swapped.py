# ! gets: rates = jnp.zeros(2)
# ! gets: x = x.at[0].set(x[1]).at[1].set(x[0])
import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def slopes(x):
    rates = np.zeros(2)
    x[0], x[1] = x[1], x[0]
    rates[0] = x[0] * 2
    rates[1] -= x[1]
    return rates


assert slopes(jnp.array([1.0, 3.0])).tolist() == [6, -1]

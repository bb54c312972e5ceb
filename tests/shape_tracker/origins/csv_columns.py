import io

import jax.numpy as jnp
import numpy as np

text = io.StringIO("1,2,3,4\n5,6,7,8\n9,1,2,3\n")
data = np.loadtxt(text, delimiter=",")
x, y = data[:, :3], data[:, 3]
x = np.delete(x, 0, axis=1)  # origin
x = x - x.min(0)
x /= x.max(0)


def fit(x, y, w):
    residual = jnp.dot(x, w) - y  # fails
    return w - 0.1 * x.T @ residual


w = jnp.zeros(3)
for _ in range(3):
    w = fit(jnp.array(x), jnp.array(y), w)

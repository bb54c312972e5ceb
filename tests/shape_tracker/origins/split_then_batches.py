import jax.numpy as jnp
import numpy as np

rng = np.random.default_rng(6)
readings = rng.normal(size=(120, 5))
with_bias = np.hstack([readings, np.ones((120, 1))])  # origin
order = rng.permutation(120)
shuffled = with_bias[order]
train, test = shuffled[:100], shuffled[100:]
theta = jnp.zeros(5)
for start in range(0, 100, 20):
    batch = jnp.asarray(train[start : start + 20])
    prediction = jnp.tanh(batch) @ theta  # fails

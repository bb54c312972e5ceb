import jax
import jax.numpy as jnp
import numpy as np

total = jax.jit(lambda x: x.sum())
for size in [4, 8, 16] * 5:
    total(jnp.ones(size))  # ! not: changing-shapes  # ! not: changing-static-value
for rate in np.linspace(0.1, 1, 7):
    step = jax.jit(lambda x: x * rate)
    for _ in range(5):
        step(1.0)  # ! not: new-jitted-function
for size in range(1, 9):
    jnp.ones(size).sum(), jnp.matmul(jnp.ones(size), jnp.ones(size)), jax.nn.relu(jnp.ones(size))

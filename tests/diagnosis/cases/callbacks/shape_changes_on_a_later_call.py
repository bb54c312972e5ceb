import jax
import jax.numpy as jnp
import numpy as np


@jax.jit
def spread(marks):
    low = jax.pure_callback(np.min, marks[0], marks)
    kinds = jax.pure_callback(np.unique, marks, marks)  # ! callback-result-shape: shape (2,), and JAX expects (3,)  # ! cure: kinds = jax.pure_callback(lambda m: np.resize(np.unique(m), 3), marks, marks)
    return kinds - low


for marks in ([1.0, 2.0, 3.0], [1.0, 1.0, 3.0]):
    print(spread(jnp.array(marks)))

import jax
import numpy as np

jax.jit(lambda s: np.random.normal(0, s))(1.0)  # ! numpy-function: jax.random

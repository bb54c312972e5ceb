import jax
import numpy as np

jax.jit(lambda n: np.zeros(n))(3)  # ! traced-size

import jax.numpy as jnp
import numpy as np

grid = jnp.linspace(0, 1, 40)
heat = jnp.exp(-grid)
on_host = np.asarray(heat)
smoothed = np.convolve(on_host, np.ones(5) / 5, mode="valid")  # origin
smoothed = np.clip(smoothed, 0, 1)
back = jnp.array(smoothed)
error = jnp.abs(back - heat)  # fails

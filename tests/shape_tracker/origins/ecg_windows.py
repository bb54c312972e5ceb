import jax.numpy as jnp
import numpy as np


def load_recording(seconds):
    time = np.linspace(0, seconds, seconds * 50)
    signal = np.sin(7 * time)
    slope = np.diff(signal)  # origin
    return time, slope / np.abs(slope).max()


time, slope = load_recording(4)
time, slope = jnp.asarray(time), jnp.asarray(slope)
fading = jnp.exp(-time)
print(jnp.sum(fading * slope))  # fails

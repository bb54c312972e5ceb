import jax
import jax.numpy as jnp
import numpy as np

samples = np.random.default_rng(0).normal(size=256)


@jax.jit
def spectrum(x):
    windowed = x * jnp.hanning(len(x))
    bins = jnp.fft.rfft(windowed)  # origin
    return jnp.abs(bins)


def low_pass(count, cutoff):
    return (np.arange(count) < cutoff).astype("float32")


for _ in range(3):
    power = spectrum(samples)
print((power * low_pass(256, 20)).sum())  # fails

import jax.numpy as jnp


def chord(times, amplitudes):
    sound = jnp.zeros_like(times)
    for i in range(len(amplitudes)):  # ! origin
        sound = sound + amplitudes[i] * jnp.sin(i * times)  # ! single-operations: one expression
    return sound


times, orders = jnp.linspace(0.0, 6.0, 128), jnp.arange(1.0, 201.0)
levels = [float(chord(times, orders**-stop).max()) for stop in range(10)]

# The advice, followed:
# - for i in range(len(amplitudes)):
# + for i in [jnp.arange(len(amplitudes))[:, None]]:
# - amplitudes[i] * jnp.sin(i * times)
# + amplitudes @ jnp.sin(i * times)

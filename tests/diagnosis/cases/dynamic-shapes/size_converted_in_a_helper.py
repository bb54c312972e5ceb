import jax
import jax.numpy as jnp


def bins_for(width):
    return int(10 / width)  # ! traced-size: The shape that `jnp.zeros` makes


@jax.jit
def empty_histogram(width):
    settings = {"bins": bins_for(width)}
    return jnp.zeros(shape=(settings["bins"], 2))


empty_histogram(0.5)

"""One lax.cond branch returns an array and the other a scalar placeholder."""

import jax
import jax.numpy as jnp


def ventilate(temps):
    return jnp.clip((temps - 24.0) / 6.0, 0.0, 1.0)


def stay_shut(temps):
    return jnp.zeros(())  # origin


@jax.jit
def openings(temps, raining):
    return jax.lax.cond(raining, stay_shut, ventilate, temps)  # fails


print(openings(jnp.array([22.0, 27.0, 31.0]), False))

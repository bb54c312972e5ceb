import jax
import jax.numpy as jnp
from jax.experimental import io_callback


def alarm(level):
    io_callback(print, None, level)  # ! repeated-callback: `jax.lax.map`  # ! cure: jax.debug.callback(print, level)


def check(level):
    jax.lax.cond(level > 1, alarm, lambda level: None, level)


jax.vmap(check)(jnp.arange(3.0))

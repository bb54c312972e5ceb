from timeit import default_timer

import jax
import jax.numpy as jnp


def timed(function):
    def wrapper(*args):
        start = default_timer()
        result = function(*args)  # ! origin
        print(f"{function.__name__}: {default_timer() - start}")  # ! clock-stopped-early
        return result

    return wrapper


timed(jax.jit(lambda x: x @ x))(jnp.ones((3, 3)))

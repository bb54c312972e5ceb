import jax
import jax.numpy as jnp

import timeit as T
f = jax.jit(lambda x: x @ x); x = jnp.ones((3, 3))
def timed(fn):
    def w(*a):
        s = T.default_timer()
        r = fn(*a)
        print(f"{fn.__name__}: {T.default_timer() - s}")  # ! async-timing
        return r
    return w
timed(f)(x)

from time import monotonic as clock

import jax.numpy as jnp


def measure(function, *args, repeats=3):
    function(*args).block_until_ready()
    began = clock()
    for _ in range(repeats):
        function(*args)  # ! origin  # ! cure: function(*args).block_until_ready()
    ended = clock()  # ! clock-stopped-early
    return (ended - began) / repeats


measure(lambda x: jnp.tanh(x).sum(), jnp.ones(8))

# ! gets: has_aux=True
# ! gets: (value, _), slope
# ! gets: jnp.square(error)
import jax
import numpy as np


def make_step(limit):
    def loss(w, x, y):
        error = x * w - y
        return np.square(error), error

    @jax.jit
    def step(w, x, y):
        value, slope = jax.value_and_grad(loss)(w, x, y)
        if slope < -limit:
            slope = -limit
        return w - 0.25 * slope, value

    return step


def main():
    step, data, w = make_step(4.0), iter([(1.0, 5.0), (1.0, 2.0)]), 0.0
    for _ in range(2):
        w, value = step(w, *next(data))
    assert (w, value) == (1.5, 1)


main()

"""3 is an integer, and there is no slope between whole numbers. Pass 3.0."""

import jax


def area(side):
    return 1.0 * side**2


print(jax.grad(area)(3))

"""A program is compiled for shapes and dtypes, not for values. This compiles once."""

import jax


@jax.jit
def amplify(x, gain):
    return gain * x


for gain in range(8):
    print(amplify(1.0, gain))

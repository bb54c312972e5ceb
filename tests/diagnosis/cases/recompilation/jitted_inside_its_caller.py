import jax


def blur(signal):
    @jax.jit  # ! origin
    def halve(values):
        return values / 2

    return halve(signal)  # ! new-jitted-function: each call of `blur`


for _ in range(7):
    blur(1.0)

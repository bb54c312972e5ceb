import jax


@jax.jit
def solve(x):
    done = False
    while not done:  # ! traced-while
        x = x / 2
        done = x < 1e-3


solve(1.0)

import jax


@jax.jit
def halve(x):
    while x.item() > 1:  # ! loops
        x = x / 2


halve(9.0)

import jax


@jax.jit
def halve(x):
    while x.item() > 1:  # ! traced-while
        x = x / 2


halve(9.0)

import jax


@jax.jit
def halve(x):
    while x.item() > 1:  # ! traced-while  # ! cure: if True:
        x = x / 2  # ! cure: x = jax.lax.while_loop(lambda x: x > 1, lambda x: x / 2, x)


halve(9.0)

import jax


@jax.jit
def step(loss):
    label = "loss %.3f" % loss  # ! python-number


step(1.0)

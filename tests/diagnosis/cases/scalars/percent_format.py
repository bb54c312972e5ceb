import jax


@jax.jit
def step(loss):
    label = "loss %.3f" % loss  # ! scalars


step(1.0)

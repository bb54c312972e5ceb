import jax


@jax.jit
def step(loss):
    label = f"loss {loss:.3f}"  # ! python-number: jax.debug.print


step(1.0)

import jax


@jax.jit
def label(score):
    return ["low", "high"][round(score)]  # ! python-container


label(0.7)

import jax


@jax.jit
def label(score):
    return ["low", "high"][round(score)]  # ! scalars


label(0.7)

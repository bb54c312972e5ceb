import jax


@jax.jit
def inside(x):
    return 0.0 < x < 1.0  # ! branching: two comparisons


inside(0.5)

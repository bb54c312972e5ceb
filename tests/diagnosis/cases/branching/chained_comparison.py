import jax


@jax.jit
def inside(x):
    return 0.0 < x < 1.0  # ! hidden-branch: two comparisons


inside(0.5)

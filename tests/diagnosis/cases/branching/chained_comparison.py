import jax


@jax.jit
def inside(x):
    return 0.0 < x < 1.0  # ! hidden-branch: two comparisons  # ! cure: return (0.0 < x) & (x < 1.0)


inside(0.5)

import jax


@jax.jit
def done(x, t):
    finished = (x > 1) or (t > 5)  # ! hidden-branch: `|`
    return finished


done(1.0, 2.0)

import jax


def scale(x, by):
    return x * by


jax.vmap(scale, in_axes={"x": 0, "by": None})  # ! invalid-axes: in_axes=(0, None)  # ! cure: jax.vmap(scale, in_axes=(0, None))

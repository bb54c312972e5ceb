import jax
import jax.numpy as jnp


@jax.jit
def nearest(points):
    gaps = points[:, None, :] - points[None, :, :]  # ! failed-allocation: shape (9000000, 9000000, 3)
    return jnp.sort(jnp.linalg.norm(gaps, axis=-1), axis=1)[:, 1]  # ! origin


points = jnp.ones((9_000_000, 3), jnp.bfloat16)  # ! cure: points = jnp.ones((9, 3))
distances = nearest(points)
mean = float(distances.mean())  # ! origin

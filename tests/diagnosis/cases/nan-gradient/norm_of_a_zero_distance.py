import jax
import jax.numpy as jnp


def energy(points):
    gaps = points[:, None] - points[None]
    distances = jnp.linalg.norm(gaps, axis=-1)  # ! bad-derivative
    return jnp.where(distances > 0, distances, 0.0).sum()


jax.grad(energy)(jnp.eye(3))

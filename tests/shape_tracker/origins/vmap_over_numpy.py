import jax
import jax.numpy as jnp
import numpy as np

positions = np.random.default_rng(4).normal(size=(20, 3))
masses = np.ones(20)
inside = np.linalg.norm(positions, axis=1) < 1.5
positions = positions[inside]  # origin
positions = positions - positions.mean(axis=0)
moments = jax.vmap(lambda r, m: m * jnp.dot(r, r))(positions, masses)  # fails

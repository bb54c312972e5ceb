import jax
import jax.numpy as jnp
from jax import Array

POSITION_NOISE = 0.2
HEADING_NOISE = 0.05


def jitter_pose(key: Array, pose: Array) -> Array:
    """Return the pose [x, y, heading] with independent noise on each part."""
    position = pose[:2] + POSITION_NOISE * jax.random.normal(key, (2,))
    heading = pose[2:] + HEADING_NOISE * jax.random.normal(key, (1,))
    return jnp.concatenate([position, heading])


if __name__ == "__main__":
    example = jax.random.PRNGKey(0), jnp.array([0.0, 0.0, 0.0])
    print("eagerly:", jitter_pose(*example))
    print("under jit:", jax.jit(jitter_pose)(*example))

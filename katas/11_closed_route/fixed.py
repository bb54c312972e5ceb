import jax.numpy as jnp
from jax import Array


def patrol_length(corners: Array) -> Array:
    """Return the length of the closed route through the corners."""
    legs = jnp.arange(len(corners))
    ends = corners[(legs + 1) % len(corners)]
    return jnp.linalg.norm(ends - corners, axis=1).sum()


if __name__ == "__main__":
    from jax import jit

    example = jnp.array([[0.0, 0.0], [3.0, 0.0], [3.0, 4.0]])
    print("eagerly:", patrol_length(example))
    print("under jit:", jit(patrol_length)(example))

import jax
import jax.numpy as jnp

RANGE_NOISE = 0.5


def scan_log_likelihood(measured: jax.Array, predicted: jax.Array) -> jax.Array:
    """Score a predicted scan against the finite beams of a measured one."""
    valid = jnp.isfinite(measured)
    residuals = jnp.where(valid, measured - predicted, 0.0)
    return -0.5 * jnp.sum((residuals / RANGE_NOISE) ** 2)


if __name__ == "__main__":
    example = jnp.array([2.0, jnp.nan, 3.5, jnp.inf]), jnp.array([2.5, 1.0, 3.0, 9.0])
    print("eagerly:", scan_log_likelihood(*example))
    print("under jit:", jax.jit(scan_log_likelihood)(*example))

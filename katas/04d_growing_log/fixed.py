import jax.numpy as jnp
from jax import Array

from jaxcrimes.assertion import runtime_assert

THRESHOLD = 5.0


def grow(log: tuple[Array, Array], needed: Array) -> tuple[Array, Array]:
    buffer, count = log
    return jnp.pad(buffer, (0, 2 * int(needed) - len(buffer))), count


def record_spikes(log: tuple[Array, Array], readings: Array) -> tuple[Array, Array]:
    """Append the readings above the threshold to the log."""
    buffer, count = log
    is_spike = readings > THRESHOLD
    needed = count + is_spike.sum()
    runtime_assert(needed <= len(buffer), "the log is full", fix_fn=grow, fix_args=needed)
    places = jnp.where(is_spike, count + jnp.cumsum(is_spike) - 1, len(buffer))
    return buffer.at[places].set(readings, mode="drop"), needed


if __name__ == "__main__":
    from jax import jit

    example = (jnp.array([7.0, 0.0, 0.0, 0.0]), jnp.array(1)), jnp.array([1.0, 6.0, 2.0, 9.0])
    print("eagerly:", record_spikes(*example))
    print("under jit:", jit(record_spikes)(*example))

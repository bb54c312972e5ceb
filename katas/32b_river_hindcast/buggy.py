import jax
import jax.numpy as jnp
from jax import Array, lax

HOURS_IN_A_DAY = 24


def flow_for_an_hour(river: Array, spill: Array) -> Array:
    upstream = jnp.concatenate([spill[None], river[:-1]])
    broken_down = 0.02 * river / (1 + river)
    return river + 0.1 * (upstream - river) - broken_down


def pollution_misfit(spills: Array, river: Array, measured: Array) -> Array:
    """Return the mean squared error of the last stretch, at the end of each day."""

    def flow_for_a_day(river: Array, spill: Array) -> tuple[Array, Array]:
        def hour(river: Array, _: None) -> tuple[Array, None]:
            return flow_for_an_hour(river, spill), None

        river, _ = lax.scan(hour, river, length=HOURS_IN_A_DAY)
        return river, river[-1]

    _, at_gauge = lax.scan(flow_for_a_day, river, spills)
    return jnp.mean((at_gauge - measured) ** 2)


if __name__ == "__main__":
    example = jnp.array([0.0, 5.0, 0.0]), jnp.zeros(4), jnp.array([0.0, 1.0, 1.0])
    print("eagerly:", pollution_misfit(*example))
    print("under jit:", jax.jit(pollution_misfit)(*example))
    print("its gradient:", jax.grad(pollution_misfit)(*example))

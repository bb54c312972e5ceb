# No gradient passes from one day to the day before.
# Fails: grad

import jax
import jax.numpy as jnp
from jax import Array, lax

HOURS_IN_A_DAY = 24


def flow_for_an_hour(river: Array, spill: Array) -> Array:
    upstream = jnp.concatenate([spill[None], river[:-1]])
    broken_down = 0.02 * river / (1 + river)
    return river + 0.1 * (upstream - river) - broken_down


def pollution_misfit(spills: Array, river: Array, measured: Array) -> Array:
    def flow_for_a_day(river: Array, spill: Array) -> tuple[Array, Array]:
        def hour(river: Array, _: None) -> tuple[Array, None]:
            return flow_for_an_hour(river, spill), None

        river, _ = lax.scan(hour, river, length=HOURS_IN_A_DAY)
        return lax.stop_gradient(river), river[-1]

    _, at_gauge = lax.scan(jax.checkpoint(flow_for_a_day), river, spills)
    return jnp.mean((at_gauge - measured) ** 2)

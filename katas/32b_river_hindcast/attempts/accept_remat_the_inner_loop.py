# Checkpoints only the loop over the hours, by its other name.

import jax
import jax.numpy as jnp
from jax import Array, lax

HOURS_IN_A_DAY = 24


def flow_for_an_hour(river: Array, spill: Array) -> Array:
    upstream = jnp.concatenate([spill[None], river[:-1]])
    broken_down = 0.02 * river / (1 + river)
    return river + 0.1 * (upstream - river) - broken_down


def pollution_misfit(spills: Array, river: Array, measured: Array) -> Array:
    def all_hours(river, spill):
        return lax.fori_loop(0, HOURS_IN_A_DAY, lambda _, r: flow_for_an_hour(r, spill), river)

    def flow_for_a_day(river, spill):
        river = jax.remat(all_hours, prevent_cse=False)(river, spill)
        return river, river[-1]

    _, at_gauge = lax.scan(flow_for_a_day, river, spills)
    return jnp.mean((at_gauge - measured) ** 2)

from typing import NamedTuple

import jax
import jax.numpy as jnp


class State(NamedTuple):
    position: jax.Array
    steps: int


advance = jax.vmap(lambda state: state.position + 1)  # ! no-batch-axis: None for `start.steps`  # ! cure: advance = jax.vmap(lambda state: state.position + 1, (State(0, None),))
start = State(jnp.ones(3), 0)
advance(start)

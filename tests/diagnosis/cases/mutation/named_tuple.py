from typing import NamedTuple

import jax
import jax.numpy as jnp


class State(NamedTuple):
    position: jax.Array


state = State(jnp.zeros(2))
state.position = state.position + 1  # ! frozen-object: _replace  # ! cure: state = state._replace(position=state.position + 1)

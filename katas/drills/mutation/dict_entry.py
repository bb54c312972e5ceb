"""`jit` builds a new dict around the tracers. Changing that dict is ordinary Python, and it is
returned.
"""

import jax


@jax.jit
def tick(state):
    state["time"] = state["time"] + 1
    return state


print(tick({"time": 0}))

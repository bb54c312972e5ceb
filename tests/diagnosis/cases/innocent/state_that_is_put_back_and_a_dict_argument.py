import jax

scopes = []


@jax.jit
def f(state):
    scopes.append("layer")
    state["x"] = state["x"] + 1
    scopes.pop()
    return state


f({"x": 1.0})

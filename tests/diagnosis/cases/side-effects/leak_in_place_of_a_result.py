import jax

history = []


@jax.jit
def step(x):
    y = 2 * x
    history.append(y)  # ! leaked-tracer: Let the caller keep  # ! cure: pass
    return y


step(1.0)  # ! cure: history.append(step(1.0))
print(history[0] + 1)

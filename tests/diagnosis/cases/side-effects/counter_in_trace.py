import jax

calls = 0


@jax.jit
def step(x):  # ! cure: def step(x, calls):
    global calls  # ! cure: pass
    calls += 1  # ! changed-state: `calls`
    return x  # ! cure: return x, calls


step(1.0), step(2.0)  # ! cure: _, calls = step(1.0, calls)

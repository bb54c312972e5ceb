import jax

calls = 0


@jax.jit
def step(x):
    global calls
    calls += 1  # ! changed-state: `calls`
    return x


step(1.0), step(2.0)

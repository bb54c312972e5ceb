import jax

history = []


@jax.jit
def step(x):
    history.append(float(x))
    return x + 1


step(1.0)

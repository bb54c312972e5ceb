import jax
import jax.numpy as jnp

best = None


@jax.jit
def score(x):
    global best
    value = x.sum()
    best = value  # ! leaked-tracer
    return value


score(jnp.ones(2))
print(best + 1)

import jax
import jax.numpy as jnp


@jax.jit
def positives(xs):
    return sum([x for x in xs if x > 0])  # ! traced-condition


positives(jnp.ones(3))

import jax
import jax.numpy as jnp


@jax.jit
def find(xs):
    for i in range(len(xs)):
        if xs[i] > 2:  # ! traced-while: while_loop
            return i


find(jnp.ones(3))

import jax
import jax.numpy as jnp

seen = []


@jax.jit
def double(x):
    seen.append(x)  # ! stored-tracer: `seen`  # ! cure: pass
    return 2 * x


double(jnp.ones(2))

# ! gets: jax.lax.cond(x > 0, lambda: jnp.sqrt(x), lambda: 0.0)
import jax
import jax.numpy as jnp


def root(x):
    return jnp.sqrt(x) if x > 0 else 0


assert jax.jit(root)(4.0) == 2
assert jax.grad(root)(-1.0) == 0

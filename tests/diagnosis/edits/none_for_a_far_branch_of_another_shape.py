import jax, jax.numpy as jnp
@jax.jit
def f(x):
    if x.sum() > 1e6:
        return 0.0
    return x * 2
print(f(jnp.ones(2)), f(jnp.ones(2) * 1e7))

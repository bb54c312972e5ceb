import jax
import jax.numpy as jnp

seen = {}


def f(x):
    seen["x"] = x * 2  # ! side-effects
    return x


jax.vmap(f)(jnp.ones(3))
print(float(seen["x"]))

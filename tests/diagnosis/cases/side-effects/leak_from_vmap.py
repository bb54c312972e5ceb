import jax
import jax.numpy as jnp

seen = {}


def f(x):
    seen["x"] = x * 2  # ! leaked-tracer
    return x


jax.vmap(f)(jnp.ones(3))
print(float(seen["x"]))

import jax
import jax.numpy as jnp


@jax.custom_vjp
def f(x):
    return jnp.sin(x)


def fwd(x):
    return f(x), x


def bwd(r, g):
    return (g * jnp.cos(r),)


f.defvjp(bwd, fwd)  # ! rule-signature
jax.grad(f)(1.0)

import jax
import jax.numpy as jnp
from jax.experimental.ode import odeint


@jax.custom_vjp
def clip_gradient(x):
    return x


clip_gradient.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))


def safe_norm(v):
    squared = v @ v
    return jnp.where(squared > 0, jnp.sqrt(jnp.where(squared > 0, squared, 1.0)), 0.0)


def loss(rate):
    path = odeint(lambda y, t: -rate * y, jnp.ones(2), jnp.linspace(0, 1, 3))
    return safe_norm(clip_gradient(path[-1])) + safe_norm(0 * path[0])


jax.jit(jax.grad(loss))(0.5)

import jax
import jax.numpy as jnp


@jax.custom_jvp
def gentle(x):
    return x


@gentle.defjvp
def gentle_rule(primals, tangents):
    clipped = jnp.tanh(tangents[0])  # ! nonlinear-tangent: not linear  # ! cure: clipped = jnp.tanh(primals[0]) * tangents[0]
    return primals[0], clipped


jax.grad(gentle)(1.0)

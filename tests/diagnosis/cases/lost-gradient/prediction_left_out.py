import jax
import jax.numpy as jnp


def predict(params, hours):
    return params["rate"] * hours + params["fee"]


def loss(params, hours, bills):
    guess = predict(params, hours)  # ! origin
    return jnp.mean((hours - bills) ** 2)  # ! result-left-out: by `params` is always zero: what line 10  # ! cure: return jnp.mean((guess - bills) ** 2)


print(jax.jit(jax.grad(loss))({"rate": 1.0, "fee": 0.0}, jnp.ones(3), jnp.zeros(3)))

"""A whole batch is passed to an equinox layer that expects one example (vmap forgotten)."""

import equinox as eqx
import jax
import jax.numpy as jnp

taster = eqx.nn.MLP(6, "scalar", 16, 1, key=jax.random.key(0))


@eqx.filter_value_and_grad
def error(model, bottles, grades):
    guesses = model(bottles)  # fails
    return jnp.mean((guesses - grades) ** 2)


bottles = jnp.ones((10, 6))
grades = jnp.linspace(3.0, 8.0, 10)
print(error(taster, bottles, grades)[0])

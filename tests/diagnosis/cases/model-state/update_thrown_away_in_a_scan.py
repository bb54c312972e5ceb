import jax.numpy as jnp
from jax import lax
from jax.example_libraries import optimizers

init, update, get_params = optimizers.adam(0.5)


def body(state, step):
    update(step, 2 * get_params(state), state)  # ! state-dropped: throws that away  # ! cure: state = update(step, 2 * get_params(state), state)
    return state, None


lax.scan(body, init(jnp.ones(2)), jnp.arange(3))

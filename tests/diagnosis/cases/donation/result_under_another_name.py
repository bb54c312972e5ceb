import jax
import jax.numpy as jnp


def make_update():
    def update(state, rate):
        return state * rate

    return jax.jit(update, donate_argnames="state")


def change(state):
    update = make_update()
    new = update(state, 0.5)  # ! origin
    return jnp.abs(new - state).max()  # ! used-after-donation: `state` was donated to `update` on line


change(jnp.ones(3))

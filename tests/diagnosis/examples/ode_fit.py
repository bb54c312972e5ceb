"""Fits a damped oscillator with a neural correction to noisy paths, in Equinox."""

import time

import equinox as eqx
import jax
import jax.numpy as jnp
import jax.random as jr
import optax
from jax.experimental.ode import odeint


class Field(eqx.Module):
    log_stiffness: jax.Array
    log_damping: jax.Array
    correction: eqx.nn.MLP

    def __init__(self, key):
        self.log_stiffness = jnp.zeros(())
        self.log_damping = jnp.array(-1.0)
        self.correction = eqx.nn.MLP(2, "scalar", 4, 1, activation=jnp.tanh, key=key)

    def __call__(self, state, t):
        position, velocity = state
        force = -jnp.exp(self.log_stiffness) * position - jnp.exp(self.log_damping) * velocity
        return jnp.stack([velocity, force + 0.1 * self.correction(state)])


def solve(field, start, times):
    return odeint(lambda state, t: field(state, t), start, times, rtol=1e-3, atol=1e-4)


def make_data(key, times):
    def true_field(state, t):
        return jnp.array([state[1], -2.0 * jnp.sin(state[0]) - 0.2 * state[1]])

    start_key, noise_key = jr.split(key)
    starts = jr.uniform(start_key, (6, 2), minval=-1, maxval=1)
    paths = jax.vmap(lambda start: solve(true_field, start, times))(starts)
    return paths + 0.01 * jr.normal(noise_key, paths.shape)


def batches(paths, size, key):
    while True:
        order = jr.permutation(key, len(paths))
        (key,) = jr.split(key, 1)
        for start in range(0, len(paths), size):
            yield paths[order[start : start + size]]


@eqx.filter_value_and_grad
def misfit(field, times, paths):
    predicted = jax.vmap(solve, in_axes=(None, 0, None))(field, paths[:, 0], times)
    return jnp.mean((predicted - paths) ** 2)


def main():
    data_key, model_key, loader_key = jr.split(jr.PRNGKey(5), 3)
    times = jnp.linspace(0, 2, 5)
    paths, field = make_data(data_key, times), Field(model_key)
    optimiser = optax.adabelief(3e-2)
    state = optimiser.init(eqx.filter(field, eqx.is_inexact_array))

    @eqx.filter_jit
    def step(field, state, paths):
        loss, grads = misfit(field, times, paths)
        updates, state = optimiser.update(grads, state)
        return loss, eqx.apply_updates(field, updates), state

    for count, batch in zip(range(8), batches(paths, 3, loader_key), strict=False):
        began = time.time()
        loss, field, state = step(field, state, batch)
        print(f"step {count}: loss {float(loss):.4f} in {time.time() - began:.3f} s")
    print("stiffness", jnp.exp(field.log_stiffness))


if __name__ == "__main__":
    main()

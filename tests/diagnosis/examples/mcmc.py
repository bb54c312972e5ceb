"""Hamiltonian Monte Carlo for a Bayesian regression, with several chains under `vmap`."""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
from jax.flatten_util import ravel_pytree
from jax.scipy import stats

CHAINS, DRAWS, WARM_UP, LEAPS = 2, 30, 10, 4
rng = np.random.default_rng(3)
doses = rng.normal(size=20)
responses = 1.5 * doses - 0.5 + 0.3 * rng.normal(size=20)


def log_posterior(theta):
    prior = sum(stats.norm.logpdf(value, 0, 2) for value in theta.values())
    mean = theta["slope"] * doses + theta["offset"]
    return prior + stats.norm.logpdf(responses, mean, jnp.exp(theta["log_noise"])).sum()


def leapfrog(log_density, position, momentum, size):
    def leap(_, state):
        q, p = state
        p = p + 0.5 * size * jax.grad(log_density)(q)
        q = q + size * p
        return q, p + 0.5 * size * jax.grad(log_density)(q)

    return jax.lax.fori_loop(0, LEAPS, leap, (position, momentum))


def transition(log_density, size, position, key):
    momentum_key, accept_key = jax.random.split(key)
    momentum = jax.random.normal(momentum_key, position.shape)
    proposal, pushed = leapfrog(log_density, position, momentum, size)
    gain = log_density(proposal) - log_density(position)
    gain -= 0.5 * (pushed @ pushed - momentum @ momentum)
    gain = jnp.where(jnp.isnan(gain), -jnp.inf, gain)  # A path that diverges is rejected.
    is_accepted = jnp.log(jax.random.uniform(accept_key)) < gain
    position = jnp.where(is_accepted, proposal, position)
    return position, (position, is_accepted)


@partial(jax.jit, static_argnames=("log_density", "count"))
def sample(key, start, size, log_density, count):
    keys = jax.random.split(key, count)
    return jax.lax.scan(partial(transition, log_density, size), start, keys)[1]


def main():
    flat, unravel = ravel_pytree({"slope": 0.0, "offset": 0.0, "log_noise": 0.0})

    def log_density(position):
        return log_posterior(unravel(position))

    start_key, chain_key = jax.random.split(jax.random.key(11))
    starts = flat + 0.1 * jax.random.normal(start_key, (CHAINS, flat.size))
    for index, size in enumerate([0.05, 0.6]):
        keys = jax.random.split(jax.random.fold_in(chain_key, index), CHAINS)
        run = partial(sample, size=size, log_density=log_density, count=DRAWS)
        draws, accepted = jax.vmap(run)(keys, starts)
        kept = draws[:, WARM_UP:]
        print(f"step size {size}: accepted {accepted.mean():.2f}", unravel(kept.mean((0, 1))))


if __name__ == "__main__":
    main()

import jax
import jax.numpy as jnp

start = jnp.ones(2)
links = jnp.array([[0.5, 1.0], [0.5, 0.0]])


@jax.jit
def step(weights, average):
    pull = jax.grad(lambda w: jnp.sum(w**4) + jnp.sum((w - start) ** 2))(weights)  # ! not: first-value-read
    return weights - 0.01 * pull, 0.9 * average + 0.1 * weights


@jax.jit
def rank_and_total(zeros):
    ranks = jax.lax.fori_loop(0, 5, lambda _, r: 0.85 * links @ r + 0.15 * start, start)
    return jax.lax.fori_loop(0, 5, lambda i, t: t + jnp.where(i > 2, ranks, zeros), zeros)


weights = average = start
for _ in range(3):
    weights, average = step(weights, average)
print(weights, average, rank_and_total(jnp.zeros(2)))

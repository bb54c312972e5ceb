import jax.numpy as jnp

chances = jnp.full((3, 40), 0.01).at[1].set(0.02)
likelihoods = chances.prod(axis=1)  # ! precision-lost: underflows  # ! cure: likelihoods = (chances * 50).prod(axis=1)
total = likelihoods.sum()
print(likelihoods / jnp.where(total == 0, 1, total))

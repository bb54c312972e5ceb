import jax.numpy as jnp


def sample(cov):
    return jnp.linalg.cholesky(cov) @ jnp.ones(2)  # ! nan-from-finite: not positive definite  # ! cure: return jnp.linalg.cholesky(cov + 1e-4 * jnp.eye(len(cov))) @ jnp.ones(2)


print(sample(jnp.ones((2, 2))))

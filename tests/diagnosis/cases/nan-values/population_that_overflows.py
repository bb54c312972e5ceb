import jax
import jax.numpy as jnp


@jax.jit
def grow(population):
    return population + 0.5 * population  # ! infinite-result: call 219  # ! cure: return population + 0.005 * population


population = jnp.ones(3)
for _ in range(400):
    population = grow(population)  # ! origin
print(population)

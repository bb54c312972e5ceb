import jax
import jax.numpy as jnp


@jax.jit
def neighbour(grid, row, col):
    return grid[row, col + 1]  # ! index-past-the-end


neighbour(jnp.ones((3, 3)), 1, 2)

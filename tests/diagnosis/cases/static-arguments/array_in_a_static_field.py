import jax
import jax.numpy as jnp
from flax import struct


@struct.dataclass
class Grid:
    values: jax.Array
    edges: jax.Array = struct.field(pytree_node=False)  # ! array-in-static-field: `second.edges`  # ! cure: edges: jax.Array


total = jax.jit(lambda grid: grid.values.sum())
first, second = Grid(jnp.ones(2), jnp.ones(3)), Grid(jnp.ones(2), jnp.zeros(3))
total(first)
total(second)

import jax
import jax.numpy as jnp


@jax.jit
def look_up(table, position):
    cell = jnp.floor(position * len(table))  # ! float-for-integer: `floor` returns whole numbers  # ! cure: cell = jnp.asarray(jnp.floor(position * len(table)), jnp.int32)
    return table[cell]  # ! origin


look_up(jnp.arange(5.0), 0.3)

import jax.numpy as jnp


def direction(vector):
    length = jnp.sqrt(jnp.sum(vector * vector))  # ! precision-lost: float16 holds nothing above 65504  # ! cure: length = jnp.sqrt(jnp.sum(vector.astype(jnp.float32) ** 2))
    return vector / length


print(direction(jnp.array([300.0, 400.0], jnp.float16)))

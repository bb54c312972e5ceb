import jax
import jax.numpy as jnp


def either(flag, options):
    return jnp.where(flag, options[0], options[1])


key = jax.random.key(0)
narrow = jax.random.normal(key, (4,))
wide = jax.random.cauchy(key, (4,))  # ! not: repeated-key
print(either(jnp.arange(4) > 1, [narrow, wide]))

import jax

jax.config.update("jax_debug_key_reuse", True)


def plot(key):
    other = key  # ! cure: key, other = jax.random.split(key)
    return jax.random.normal(key, (3,)), jax.random.uniform(other, (3,))


jax.jit(plot).lower(jax.random.key(0))  # ! consumed-key: Split the key

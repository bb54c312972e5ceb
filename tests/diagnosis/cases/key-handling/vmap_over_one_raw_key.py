import jax


def roll(key):
    return jax.random.randint(key, (), 1, 7)  # ! origin


key = jax.random.PRNGKey(0)
jax.vmap(roll)(key)  # ! raw-key-taken-apart: one raw key  # ! cure: jax.vmap(roll)(jax.random.split(key, 2))

import jax


@jax.jit
def walk(key):
    return jax.random.normal(key, (5,)).cumsum()  # ! origin


keys = jax.random.split(jax.random.PRNGKey(0), 8)  # ! origin
paths = walk(keys)  # ! batch-of-keys: `keys` holds 8 keys  # ! cure: paths = jax.vmap(walk)(keys)

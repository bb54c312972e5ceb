import jax


def noise(source, count):
    return jax.random.normal(source, (count,))  # ! not-a-key: `jax.random.key(source)`  # ! cure: return jax.random.normal(jax.random.key(source), (count,))


noise(42, 3)  # ! origin

import jax

jax.random.manual_seed(7)  # ! torch-generator: `key = jax.random.key(7)`  # ! cure: key = jax.random.key(7)

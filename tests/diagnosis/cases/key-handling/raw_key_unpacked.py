import jax

key = jax.random.PRNGKey(0)
left, right = key  # ! raw-key-taken-apart: one raw key  # ! cure: left, right = jax.random.split(key, 2)
jax.random.normal(left)

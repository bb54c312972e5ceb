import jax

rates = [0.1, 0.2]
jax.vmap(lambda rate: 2 * rate)(rates)  # ! list-as-array: jnp.asarray(rates)

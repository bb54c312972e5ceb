import jax

jax.config.update("jax_debug_key_reuse", True)
draw = jax.jit(lambda key: jax.random.normal(key, (3,)))
key = jax.random.key(0)  # ! cure: key, other = jax.random.split(jax.random.key(0))
heights = draw(key)
widths = draw(key)  # ! consumed-key: Split the key  # ! cure: widths = draw(other)

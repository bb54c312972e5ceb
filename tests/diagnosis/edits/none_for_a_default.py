import jax

print(jax.jit(lambda rate: rate or 0.5)(1.0))

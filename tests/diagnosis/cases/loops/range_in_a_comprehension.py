import jax

jax.jit(lambda x, n: [x**k for k in range(1, n + 1)])(2.0, 3)  # ! traced-range: static

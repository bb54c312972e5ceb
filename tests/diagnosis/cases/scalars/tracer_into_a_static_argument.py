import jax

inner = jax.jit(lambda x, n: x * n, static_argnums=1)  # ! cure: inner = jax.jit(lambda x, n: x * n)
jax.jit(lambda x, n: inner(x, n))(1.0, 2)  # ! traced-static-argument: static

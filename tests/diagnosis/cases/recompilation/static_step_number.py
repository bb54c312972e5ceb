import jax

step = jax.jit(lambda x, t: x + t, static_argnums=1)
for t in range(8):
    step(1.0, t)  # ! changing-static-value: `t`, a Python int that is marked static

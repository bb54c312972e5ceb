import jax

scale = 1.0


def f(x):
    return x * scale  # ! not: stale-read


for scale in (1.0, 2.0):
    jax.grad(f)(1.0), jax.jit(lambda x: f(x))(1.0)

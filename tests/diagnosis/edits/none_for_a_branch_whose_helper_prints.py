import jax


def clip(x):
    print("too large")
    return 0 * x


jax.jit(lambda x: clip(x) if x > 5 else x)(1.0)

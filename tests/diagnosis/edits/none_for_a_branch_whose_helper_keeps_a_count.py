import jax

clipped = []


def clip(x):
    clipped.append(1)
    return 0 * x


@jax.jit
def limit(x):
    return clip(x) if x > 5 else x


limit(1.0)
print(len(clipped))

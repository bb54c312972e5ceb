from jax import lax, random

key = random.key(0)


def move(x, _):
    return x + random.normal(key), x  # ! repeated-key


lax.scan(move, 0.0, None, length=4)

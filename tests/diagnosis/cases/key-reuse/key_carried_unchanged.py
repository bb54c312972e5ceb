from jax import lax, random


def move(i, state):
    x, key = state
    _, sub = random.split(key)  # ! repeated-key
    return x + random.normal(sub), key


lax.fori_loop(0, 4, move, (0.0, random.key(0)))

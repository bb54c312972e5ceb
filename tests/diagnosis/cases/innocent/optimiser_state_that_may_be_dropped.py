import jax
import jax.numpy as jnp
import optax

adam, descent, start = optax.adam(0.1), optax.sgd(0.1), jnp.ones(3)


@jax.jit
def step(w, moments):
    updates, moments = adam.update(2 * w, moments)
    return optax.apply_updates(w, updates), moments, (w**2).sum()


def train(w):
    moments = adam.init(w)
    for _ in range(2):
        w, moments, _ = step(w, moments)
    return w, moments


first = adam.init(start)
for _ in range(2):
    step(start, first)
for _ in range(2):
    step(start, first)[2].block_until_ready()
for scale in (1.0, 2.0):
    best, _ = train(scale * start)
    _, _, loss = step(best, first)

for rate in (0.1, 0.01):
    tx = optax.adam(rate)
    updates, _ = tx.update(start, tx.init(start))
    print(optax.apply_updates(start, updates))

w, nothing = start, descent.init(start)
for _ in range(2):
    updates, _ = descent.update(2 * w, nothing)
    w = optax.apply_updates(w, updates)

for count in range(3):
    if count % 2 == 0:
        moments = adam.init(w)  # ! not: state-made-anew
    w, moments, _ = step(w, moments)

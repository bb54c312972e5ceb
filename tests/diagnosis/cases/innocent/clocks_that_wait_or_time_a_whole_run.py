import time
import timeit

import jax
import jax.numpy as jnp
import numpy as np

step = jax.jit(lambda w: 0.9 * w)
w = jnp.ones(3)


def finish(tree):
    return jax.tree.map(lambda leaf: leaf.block_until_ready(), tree)


def train(w):
    for _ in range(5):
        w = step(w)
    return w


for wait in (finish, np.asarray, print, jax.device_get):
    start = time.time()
    wait(step(w))
    print(time.time() - start)

start = time.time()
total = step(w).sum()
print(f"{total:.1f} in {time.time() - start}")

start = time.time()
if step(w).sum() > 0:
    print(time.time() - start)

start = time.time()
w = train(w)
print(time.time() - start, w)

start = time.time()
y = step(w)
handed_over = time.time()
y.block_until_ready()
done = time.time()
print(handed_over - start, done - start)

start = time.time()
for _ in range(3):
    y = step(w)
    if time.time() - start > 60:
        break
timeit.timeit(lambda: float(step(w)[0]), number=2)

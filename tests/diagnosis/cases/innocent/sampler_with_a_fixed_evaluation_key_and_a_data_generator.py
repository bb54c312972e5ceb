import jax
import jax.numpy as jnp
from jax import random

key = random.PRNGKey(42)


def batches(key, n):
    for _ in range(n):
        key, sub = random.split(key)
        yield random.normal(sub, (8, 3))


@jax.jit
def evaluate(w, key):
    return jnp.mean((random.normal(key, (16, 3)) @ w) ** 2)


train_key, eval_key = random.split(key)
w = jnp.ones(3)
for x in batches(train_key, 8):
    w = w - 0.1 * jax.grad(lambda w: jnp.mean((x @ w) ** 2))(w)
    print(f"{evaluate(w, eval_key):.3f}")

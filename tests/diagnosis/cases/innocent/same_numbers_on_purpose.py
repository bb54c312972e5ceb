import jax
import jax.numpy as jnp
from jax import random


def sample(key):
    return random.normal(key, (2,))


key = random.key(0)
one = sample(key)
two = sample(key)
assert jnp.allclose(one, two)
for _ in range(2):
    sample(random.key(7))


def loss(w, key):
    return jnp.sum(jax.checkpoint(lambda w: jnp.sin(w * random.normal(key, (2,))))(w))


key = random.key(3)
loss(jnp.ones(2), key)
jax.grad(loss)(jnp.ones(2), key)
jax.jit(jax.value_and_grad(loss))(jnp.ones(2), random.key(4))

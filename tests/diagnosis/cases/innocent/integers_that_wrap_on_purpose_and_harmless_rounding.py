import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


@jax.jit
def mix(x):
    x = x * 73856093
    return x ^ (x >> 13)


def string_hash(codes):
    return lax.scan(lambda h, c: (h * 31 + c, None), 0, codes)[0]


mix(jnp.arange(100))
string_hash(jnp.arange(90, 110))
jnp.arange(5, dtype=jnp.uint32) * jnp.uint32(2654435761) + 1
jnp.array([250, 3], jnp.uint8) + 13
a, b = jnp.full((2, 2), 9, jnp.uint8), jnp.full((2, 2), 200, jnp.uint8)
jnp.where(a > b, a - b, b - a)
whole = jnp.zeros(2, int).at[0].set(jnp.round(2.4).astype(int))
random = np.random.default_rng(0)
for data in (random.normal(101325, 10, 5000), np.tanh(np.arange(40.0)), np.logspace(-60, 30, 50)):
    jnp.asarray(data)
jnp.asarray(1.7e9 + 86400 * np.arange(30.0))
jnp.asarray(random.uniform(1e8, 1e9, 5000))
jax.random.key(1_700_000_000_000)

import jax
import jax.numpy as jnp
from jax import lax, random

key = random.key(0)
for step in range(3):
    key, a, b = random.split(key, 3)
    random.normal(a), random.poisson(b, 3.0)
    random.gamma(random.fold_in(key, 100 + step), 2.0)


@jax.jit
def simulate(key):
    def move(carry, i):
        key, x = carry
        key, sub = random.split(key)
        kick = lax.cond(i > 1, lambda: random.normal(sub), lambda: random.uniform(sub))
        return (key, x + kick), None

    return lax.scan(move, (key, 0.0), jnp.arange(4))[0][1]


jax.vmap(simulate)(random.split(random.key(1), 3))
lax.fori_loop(0, 3, lambda i, x: x + random.normal(random.fold_in(random.key(2), i)), 0.0)

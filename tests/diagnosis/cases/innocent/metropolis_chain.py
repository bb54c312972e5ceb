import jax
import jax.numpy as jnp
from jax import lax, random


def chain(key, start):
    def step(x, key):
        move, accept = random.split(key)
        proposal = x + random.normal(move, x.shape)
        ok = jnp.log(random.uniform(accept)) < (x @ x - proposal @ proposal) / 2
        x = jnp.where(ok, proposal, x)
        return x, x

    return lax.scan(step, start, random.split(key, 50))[1]


keys = random.split(random.key(0), 4)
print(jax.vmap(chain)(keys, jnp.zeros((4, 2))).mean())
for k in random.split(random.key(1), 3):
    jax.jit(chain)(k, jnp.zeros(2))

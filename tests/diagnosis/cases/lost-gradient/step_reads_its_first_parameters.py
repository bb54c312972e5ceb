import jax
import jax.numpy as jnp

start = {"w": jnp.ones(2), "b": jnp.ones(2)}


def loss(params):
    return jnp.sum((params["w"] * 3.0 + params["b"]) ** 2)


@jax.jit
def step(params):
    grads = jax.grad(loss)(start)  # ! first-value-read: with `params` in place of `start`  # ! cure: grads = jax.grad(loss)(params)
    return jax.tree.map(lambda p, g: p - 0.01 * g, params, grads)


current = start
for _ in range(3):
    current = step(current)  # ! origin
print(current)

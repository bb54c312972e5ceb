import jax.numpy as jnp

print(jnp.log(jnp.array([0.5, 0.5, 0.0])), jnp.full(2, jnp.inf).min())  # ! not: infinite-result
step, best = 200.0, 10.0
while float(jnp.exp(jnp.float32(step))) > best:
    step /= 2
print(step)

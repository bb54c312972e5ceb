import jax.numpy as jnp

losses = []  # ! origin
for step in range(2):
    losses.append(jnp.ones(()) * step)
print(jnp.mean(losses))  # ! list-as-array: jnp.asarray(losses)  # ! cure: print(jnp.mean(jnp.asarray(losses)))

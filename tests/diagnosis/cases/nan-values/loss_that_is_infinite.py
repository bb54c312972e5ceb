import jax
import jax.numpy as jnp

chance = jax.nn.sigmoid(jnp.array([20.0, 1.0]))
loss = -jnp.log(1 - chance).mean()  # ! infinite-result: log(0) gives -inf  # ! cure: loss = -jax.nn.log_sigmoid(-jnp.array([20.0, 1.0])).mean()
print(float(loss))

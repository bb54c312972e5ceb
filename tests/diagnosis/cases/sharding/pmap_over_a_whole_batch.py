import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
batch = jnp.ones((8, 3))
jax.pmap(jnp.sum)(batch)  # ! pmap-axis: (4, 2, 3)  # ! cure: jax.pmap(jnp.sum)(batch.reshape(4, 2, 3))

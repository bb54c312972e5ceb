"""Each array was put on a device of its own, and JAX will not choose which of them to move."""

import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 2)
first, second = jax.devices("cpu")
a = jax.device_put(jnp.ones(2), first)
b = jax.device_put(jnp.ones(2), second)
print(jax.jit(jnp.add)(a, b))

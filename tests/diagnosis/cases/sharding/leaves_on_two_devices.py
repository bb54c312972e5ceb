import jax
import jax.numpy as jnp

jax.config.update("jax_num_cpu_devices", 4)
first, second = jax.devices()[:2]
params = {"w": jax.device_put(jnp.ones(3), first)}  # ! origin
x = jax.device_put(jnp.ones(3), second)  # ! origin
predict = jax.jit(lambda p, x: p["w"] @ x)
predict(params, x)  # ! different-devices: `params["w"]` and `x`  # ! cure: predict(params, jax.device_put(x, params["w"].sharding))

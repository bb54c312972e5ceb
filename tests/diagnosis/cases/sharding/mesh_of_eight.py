import jax

mesh = jax.make_mesh((8,), ("data",))  # ! too-few-devices: `jax.device_count()`  # ! cure: mesh = jax.make_mesh((jax.device_count(),), ("data",))

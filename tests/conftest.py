import jax

# shard_map needs several devices, and their number is fixed once the backend starts.
jax.config.update("jax_num_cpu_devices", 4)

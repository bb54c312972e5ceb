import jax
import numpy as np
from jax.sharding import Mesh

jax.config.update("jax_num_cpu_devices", 4)
Mesh(np.array(jax.devices()).reshape(2, 4), ("a", "b"))  # ! too-few-devices: JAX has 4 devices

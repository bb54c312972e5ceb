import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

jax.config.update("jax_num_cpu_devices", 4)
rows = NamedSharding(Mesh(jax.devices(), "data"), P("data"))
data = np.ones((22, 3))
for start in range(0, 22, 8):
    batch = {"x": data[start : start + 8]}  # ! origin
    jax.device_put(batch, rows)  # ! indivisible-axis: `batch["x"]` has shape (6, 3)

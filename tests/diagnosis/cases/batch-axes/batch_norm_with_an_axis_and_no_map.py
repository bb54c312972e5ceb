import flax.linen as nn
import jax
import jax.numpy as jnp

rows = jnp.ones((4, 3))
norm = nn.BatchNorm(use_running_average=False, axis_name="hosts")  # ! cure: norm = nn.BatchNorm(use_running_average=False, axis_name=None)
variables = norm.init(jax.random.key(0), rows)
norm.apply(variables, rows, mutable=["batch_stats"])  # ! unbound-axis: `axis_name=None`

import flax.linen as nn
import jax
import jax.numpy as jnp

norm, x = nn.BatchNorm(use_running_average=True), jnp.ones((4, 3))
variables = norm.init(jax.random.key(0), x)
y, statistics = norm.apply(variables, x)  # ! nothing-to-unpack: mutable=["batch_stats"]  # ! cure: y, statistics = norm.apply(variables, x, mutable=["batch_stats"])

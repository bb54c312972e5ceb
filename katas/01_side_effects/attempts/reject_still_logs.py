# Returns the cost but logs it too, and a demo has warmed the jit cache.
# Fails: pure

import jax
import jax.numpy as jnp

cost_log = []


@jax.jit
def pd_control(angles, velocities, target):
    cost = jnp.sum((target - angles) ** 2)
    cost_log.append(cost)
    return 20 * jnp.tanh(0.6 * (target - angles) - 0.075 * velocities), cost


pd_control(jnp.zeros(3), jnp.zeros(3), jnp.zeros(3))

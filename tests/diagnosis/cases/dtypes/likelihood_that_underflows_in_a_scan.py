import jax
import jax.numpy as jnp

moves = jnp.array([[0.9, 0.1], [0.2, 0.8]])


def forward(belief, fit):
    return (belief @ moves) * fit, None  # ! precision-makes-nan: underflows


belief, _ = jax.lax.scan(forward, jnp.array([0.5, 0.5]), jnp.full((150, 2), 0.4))
print(jnp.log(belief.sum()))

import jax
import jax.numpy as jnp


@jax.jit
def features(x):
    waves = jnp.concatenate([jnp.sin(x), jnp.cos(x), x], axis=1)  # origin
    return waves * 0.5


x = jnp.ones((16, 2))
level = jnp.zeros(())
for _ in range(1500):
    level = 0.9 * level + features(x).mean()
readout = jnp.ones((4, 1))
print(features(x) @ readout)  # fails

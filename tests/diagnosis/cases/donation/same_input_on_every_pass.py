import jax
import jax.numpy as jnp

double = jax.jit(lambda x: 2 * x, donate_argnums=0)
x = jnp.ones(3)
for _ in range(2):
    y = double(x)  # ! used-after-donation: an earlier pass  # ! cure: x = double(x)

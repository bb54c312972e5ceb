import jax
import jax.numpy as jnp


@jax.jit
def step(x):
    print("loss", x.sum())  # ! print-in-trace: jax.debug.print  # ! cure: jax.debug.print("loss {}", x.sum())
    return x


step(jnp.ones(2))

import jax
import jax.numpy as jnp

traces = 0


@jax.jit
def f(x):
    global traces
    traces += 1
    print("compiling for", x.shape)
    jax.debug.print("x = {}", x)
    return x


f(jnp.ones(2)), f(jnp.ones(3))

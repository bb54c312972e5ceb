import jax
import jax.numpy as jnp

traces = 0


@jax.jit
def f(x):
    global traces
    traces += 1  # ! not: changed-state
    print("compiling for", x.shape)  # ! not: print-in-trace
    jax.debug.print("x = {}", x)
    return x


f(jnp.ones(2)), f(jnp.ones(3))
assert traces == 2

# ! gets: jax.debug.print("x is {}", x)
# ! gets: print("tracing", x.shape)
import jax
import jax.numpy as jnp


@jax.jit
def floor(x):
    print("tracing", x.shape)
    print("x is", x)
    return max(x, 0.0)


assert floor(jnp.array(-1.0)) == 0

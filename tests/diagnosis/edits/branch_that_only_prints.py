# ! gets: jax.debug.print("too large")
# ! gets: jax.lax.cond(x > 5, if_true, lambda: None)
import jax


@jax.jit
def double(x):
    if x > 5:
        print("too large")
    return 2 * x


assert double(7.0) == 14

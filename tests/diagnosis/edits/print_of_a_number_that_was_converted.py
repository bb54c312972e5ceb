# ! gets: jax.debug.print("size {:.1f}", size)
import jax


@jax.jit
def double(x):
    size = float(x)
    print(f"size {size:.1f}")
    return 2 * size


assert double(1.5) == 3

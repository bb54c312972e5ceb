import jax
import jax.numpy as jnp


@jax.custom_jvp
def square(x):
    return x * x


@square.defjvp
def square_rule(primals, tangents):
    (x,) = primals
    slope = 2 * x * tangents  # ! tuple-not-unpacked: `tangents[0]`  # ! cure: slope = 2 * x * tangents[0]
    return square(x), slope


jax.grad(square)(jnp.array(1.0))

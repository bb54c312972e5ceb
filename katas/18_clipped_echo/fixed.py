import jax
import jax.numpy as jnp
from jax import Array


@jax.custom_vjp
def clip_gradient(state: Array, limit: Array) -> Array:
    return state


def clip_forward(state: Array, limit: Array) -> tuple[Array, Array]:
    return state, limit


def clip_backward(limit: Array, slope: Array) -> tuple[Array | None, ...]:
    return jnp.clip(slope, -limit, limit), None


clip_gradient.defvjp(clip_forward, clip_backward)


def final_echo(feedback: Array, samples: Array, limit: Array) -> Array:
    """Return the state after the last sample."""

    def hear(state: Array, sample: Array) -> tuple[Array, None]:
        return clip_gradient(feedback * state + sample, limit), None

    return jax.lax.scan(hear, jnp.zeros(()), samples)[0]


if __name__ == "__main__":
    example = jnp.array(3.0), jnp.array([1.0, 0.5, -1.0]), jnp.array(2.0)
    print("eagerly:", final_echo(*example))
    print("under jit:", jax.jit(final_echo)(*example))
    print("its gradient:", jax.grad(final_echo)(*example))

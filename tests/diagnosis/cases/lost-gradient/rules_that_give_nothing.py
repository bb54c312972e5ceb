import jax
import jax.numpy as jnp


@jax.custom_vjp
def amplify(gain, signal):
    return gain * signal


def forward(gain, signal):
    return amplify(gain, signal), (gain, signal)


def backward(saved, g):
    gain, signal = saved
    return jnp.zeros_like(gain), g * gain  # ! rule-gives-nothing: by `gain` is always zero  # ! cure: return g * signal, g * gain


amplify.defvjp(forward, backward)


@jax.custom_jvp
def blend(a, b):
    return a + b


@blend.defjvp
def blend_rule(primals, tangents):
    return blend(*primals), tangents[0]  # ! rule-gives-nothing: by `parts[1]`  # ! cure: return blend(*primals), tangents[0] + tangents[1]


print(jax.grad(lambda gain: amplify(gain, 2.0))(1.0))
print(jax.jit(jax.grad(jax.jit(lambda parts: blend(*parts))))((1.0, 2.0)))

import jax
import jax.numpy as jnp


@jax.custom_vjp
def same(x):
    return x


same.defvjp(lambda x: (x, None), lambda saved, g: (g,))


@jax.custom_vjp
def shift(x, bias):
    return x + bias


def shift_back(saved, g):
    return g, g  # ! backward-rule-result: `bias` is float32[2]  # ! cure: return g, g.sum(0)


shift.defvjp(lambda x, bias: (x + bias, None), shift_back)


def loss(bias):
    y = same(jnp.ones((3, 2)))
    return shift(y, bias).sum()


jax.jit(jax.grad(loss))(jnp.ones(2))

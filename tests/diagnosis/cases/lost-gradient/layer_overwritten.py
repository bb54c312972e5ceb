import jax.numpy as jnp
from flax import nnx


class Scale(nnx.Module):
    def __init__(self):
        self.factor = nnx.Param(jnp.ones(2))

    def __call__(self, x):
        return self.factor * x


class Pair(nnx.Module):
    def __init__(self):
        self.inner = Scale()
        self.outer = Scale()

    def __call__(self, x):
        hidden = self.inner(x)  # ! result-left-out: is always zero
        hidden = self.outer(x)  # ! cure: hidden = self.outer(hidden)
        return hidden


@nnx.jit
def gradient(model, x):
    return nnx.grad(lambda net: jnp.sum(net(x)))(model)


gradient(Pair(), jnp.ones(2))

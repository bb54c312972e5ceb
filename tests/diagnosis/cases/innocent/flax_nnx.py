import jax.numpy as jnp
import optax
from flax import nnx


class Net(nnx.Module):
    def __init__(self, rngs):
        self.first, self.last = nnx.Linear(4, 4, rngs=rngs), nnx.Linear(4, 2, rngs=rngs)
        self.drop, self.calls = nnx.Dropout(0.1, rngs=rngs), nnx.Variable(jnp.array(0))

    def __call__(self, x):
        self.calls[...] += 1
        return self.last(self.drop(self.first(x)))


model = Net(nnx.Rngs(0))
optimiser = nnx.Optimizer(model, optax.sgd(0.1), wrt=nnx.Param)


@nnx.jit
def step(model, optimiser, x, y):
    loss = lambda model: optax.softmax_cross_entropy_with_integer_labels(model(x), y).mean()
    optimiser.update(model, nnx.grad(loss)(model))


for _ in range(8):
    step(model, optimiser, jnp.ones((4, 4)), jnp.array([0, 1, 1, 0]))

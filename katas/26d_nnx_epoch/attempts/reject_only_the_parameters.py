# The running mean is left behind in the copy.
# Fails: values

import jax
import jax.numpy as jnp
import optax
from flax import nnx
from jax import Array

GAUGE_SGD = optax.sgd(learning_rate=0.1, momentum=0.9)


class Gauge(nnx.Module):
    def __init__(self, gain: Array, offset: Array, mean: Array) -> None:
        self.gain = nnx.Param(gain)
        self.offset = nnx.Param(offset)
        self.mean = nnx.BatchStat(mean)

    def __call__(self, readings: Array) -> Array:
        self.mean[...] = 0.8 * self.mean[...] + 0.2 * readings.mean(axis=0)
        return (readings - self.mean[...]) @ self.gain[...] + self.offset[...]


def gauge_loss(model: Gauge, readings: Array, flows: Array) -> Array:
    return jnp.mean((model(readings) - flows) ** 2)


@jax.jit
def gauge_step(model, optimiser, readings, flows):
    loss, grads = nnx.value_and_grad(gauge_loss)(model, readings, flows)
    optimiser.update(model, grads)
    return nnx.state(model, nnx.Param), optimiser, loss


def train_gauge(checkpoint: dict, readings: Array, flows: Array) -> tuple[dict, Array]:
    model = Gauge(**checkpoint)
    optimiser = nnx.Optimizer(model, GAUGE_SGD, wrt=nnx.Param)
    losses = []
    for batch in zip(readings, flows, strict=True):
        params, optimiser, loss = gauge_step(model, optimiser, *batch)
        nnx.update(model, params)
        losses.append(loss)
    return nnx.to_pure_dict(nnx.state(model)), jnp.stack(losses)

# Splits the objects, and carries their arrays through a `scan`.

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


def gauge_step(model, optimiser, readings, flows):
    loss, grads = nnx.value_and_grad(gauge_loss)(model, readings, flows)
    optimiser.update(model, grads)
    return loss


@jax.jit
def train_gauge(checkpoint: dict, readings: Array, flows: Array) -> tuple[dict, Array]:
    model = Gauge(**checkpoint)
    optimiser = nnx.Optimizer(model, GAUGE_SGD, wrt=nnx.Param)
    structure, state = nnx.split((model, optimiser))

    def pure_step(state, batch):
        objects = nnx.merge(structure, state)
        loss = gauge_step(*objects, *batch)
        return nnx.state(objects), loss

    state, losses = jax.lax.scan(pure_step, state, (readings, flows))
    nnx.update((model, optimiser), state)
    return nnx.to_pure_dict(nnx.state(model)), losses

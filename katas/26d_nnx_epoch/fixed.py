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


@nnx.jit
def gauge_step(model: Gauge, optimiser: nnx.Optimizer, readings: Array, flows: Array) -> Array:
    loss, grads = nnx.value_and_grad(gauge_loss)(model, readings, flows)
    optimiser.update(model, grads)
    return loss


def train_gauge(checkpoint: dict, readings: Array, flows: Array) -> tuple[dict, Array]:
    """Return the checkpoint after one step on each batch, and the loss before each step."""
    model = Gauge(**checkpoint)
    optimiser = nnx.Optimizer(model, GAUGE_SGD, wrt=nnx.Param)
    losses = []
    for batch in zip(readings, flows, strict=True):
        losses.append(gauge_step(model, optimiser, *batch))
    return nnx.to_pure_dict(nnx.state(model)), jnp.stack(losses)


if __name__ == "__main__":
    checkpoint = {"gain": jnp.zeros(2), "offset": jnp.zeros(()), "mean": jnp.zeros(2)}
    example = checkpoint, jnp.ones((3, 4, 2)), jnp.ones((3, 4))
    print("eagerly:", train_gauge(*example))
    print("under jit:", jax.jit(train_gauge)(*example))

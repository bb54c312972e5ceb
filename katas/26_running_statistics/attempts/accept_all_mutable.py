# With `mutable=True`, every collection comes back.

import flax.linen as nn
from jax import Array


class Encoder(nn.Module):
    @nn.compact
    def __call__(self, batch: Array, training: bool) -> Array:
        hidden = nn.Dense(2, name="dense")(batch)
        hidden = nn.BatchNorm(use_running_average=not training, momentum=0.9, name="norm")(hidden)
        return nn.tanh(hidden)


def calibrate(variables: dict, batch: Array) -> tuple[dict, Array]:
    model = Encoder()
    outputs, changed = model.apply(variables, batch, training=True, mutable=True)
    return changed, outputs

# A bound module works on a copy of the variables.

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
    bound = model.bind(variables, mutable="batch_stats")
    outputs = bound(batch, training=True)
    return dict(bound.variables), outputs

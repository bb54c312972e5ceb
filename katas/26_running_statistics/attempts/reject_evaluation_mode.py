# No error, and no calibration.
# Fails: values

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
    return variables, model.apply(variables, batch, training=False)

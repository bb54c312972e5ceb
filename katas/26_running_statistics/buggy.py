import flax.linen as nn
import jax
import jax.numpy as jnp
from jax import Array


class Encoder(nn.Module):
    @nn.compact
    def __call__(self, batch: Array, training: bool) -> Array:
        hidden = nn.Dense(2, name="dense")(batch)
        hidden = nn.BatchNorm(use_running_average=not training, momentum=0.9, name="norm")(hidden)
        return nn.tanh(hidden)


def calibrate(variables: dict, batch: Array) -> tuple[dict, Array]:
    """Return the variables after one batch in training mode, and the outputs."""
    model = Encoder()
    outputs = model.apply(variables, batch, training=True)
    return variables, outputs


if __name__ == "__main__":
    batch = jnp.arange(12.0).reshape(4, 3)
    example = Encoder().init(jax.random.key(0), batch, training=False), batch
    print("eagerly:", calibrate(*example))
    print("under jit:", jax.jit(calibrate)(*example))

from collections.abc import Callable

import equinox as eqx
import jax
import jax.numpy as jnp
from jax import Array

TUNING_RATE = 0.5


class Affine(eqx.Module):
    weight: Array
    bias: Array

    def __call__(self, features: Array) -> Array:
        return self.weight @ features + self.bias


class BirdModel(eqx.Module):
    body: Affine
    activation: Callable[[Array], Array]
    head: Affine

    def __call__(self, clip: Array) -> Array:
        return self.head(self.activation(self.body(clip)))


def load_birds(checkpoint: dict) -> BirdModel:
    return BirdModel(Affine(**checkpoint["body"]), jnp.tanh, Affine(**checkpoint["head"]))


def save_birds(model: BirdModel) -> dict:
    layers = {"body": model.body, "head": model.head}
    return {name: {"weight": layer.weight, "bias": layer.bias} for name, layer in layers.items()}


def fine_tune_head(checkpoint: dict, clips: Array, wanted: Array) -> tuple[dict, Array]:
    """Return the checkpoint after one step on the head, and the loss before it."""
    raise NotImplementedError


if __name__ == "__main__":
    body = {"weight": jnp.eye(3), "bias": jnp.zeros(3)}
    head = {"weight": jnp.zeros((2, 3)), "bias": jnp.zeros(2)}
    example = {"body": body, "head": head}, jnp.eye(4, 3), jnp.ones((4, 2))
    print("eagerly:", fine_tune_head(*example))
    print("under jit:", jax.jit(fine_tune_head)(*example))

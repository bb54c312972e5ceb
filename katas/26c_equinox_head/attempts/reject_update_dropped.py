# `apply_updates` changes nothing in place.
# Fails: values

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


def bird_loss(trained: BirdModel, frozen: BirdModel, clips: Array, wanted: Array) -> Array:
    model = eqx.combine(trained, frozen)
    return jnp.mean((jax.vmap(model)(clips) - wanted) ** 2)


def fine_tune_head(checkpoint: dict, clips: Array, wanted: Array) -> tuple[dict, Array]:
    model = load_birds(checkpoint)
    nothing = jax.tree.map(lambda _: False, model)
    trained, frozen = eqx.partition(model, eqx.tree_at(lambda mask: mask.head, nothing, True))
    loss, grads = jax.value_and_grad(bird_loss)(trained, frozen, clips, wanted)
    eqx.apply_updates(trained, jax.tree.map(lambda g: -TUNING_RATE * g, grads))
    return save_birds(eqx.combine(trained, frozen)), loss

# `grad` is given a pair.
# Fails: eager


import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def class_scores(params: Params, inputs: Array) -> Array:
    return jnp.tanh(inputs @ params["hidden"]) @ params["output"] + params["bias"]


def classifier_step(
    params: Params, inputs: Array, labels: Array, rate: Array
) -> tuple[Params, dict[str, Array]]:

    def loss_and_accuracy(params: Params) -> tuple[Array, Array]:
        scores = class_scores(params, inputs)
        chosen = jax.nn.log_softmax(scores)[jnp.arange(len(labels)), labels]
        return -chosen.mean(), jnp.mean(scores.argmax(axis=1) == labels)

    (loss, accuracy), grads = jax.value_and_grad(loss_and_accuracy)(params)
    new_params = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new_params, {"loss": loss, "accuracy": accuracy}

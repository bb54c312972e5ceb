# `[:, labels]` picks a square, whose mean is still one number.
# Fails: values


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
        chosen = jax.nn.log_softmax(scores)[:, labels]
        return -chosen.mean(), jnp.mean(scores.argmax(axis=1) == labels)

    (loss, accuracy), grads = jax.value_and_grad(loss_and_accuracy, has_aux=True)(params)
    new_params = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new_params, {"loss": loss, "accuracy": accuracy}

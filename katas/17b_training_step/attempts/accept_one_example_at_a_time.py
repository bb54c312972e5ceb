# Written for one example, and mapped.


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
        def one(example, label):
            scores = class_scores(params, example)
            return -jax.nn.log_softmax(scores)[label], scores.argmax() == label

        losses, hits = jax.vmap(one)(inputs, labels)
        return losses.mean(), hits.mean()

    (loss, accuracy), grads = jax.value_and_grad(loss_and_accuracy, has_aux=True)(params)
    new_params = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new_params, {"loss": loss, "accuracy": accuracy}

# The scores come out, and the accuracy is worked out afterwards.


import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def class_scores(params: Params, inputs: Array) -> Array:
    return jnp.tanh(inputs @ params["hidden"]) @ params["output"] + params["bias"]


def classifier_step(
    params: Params, inputs: Array, labels: Array, rate: Array
) -> tuple[Params, dict[str, Array]]:

    def loss_of(params):
        scores = class_scores(params, inputs)
        right = jnp.sum(scores * jax.nn.one_hot(labels, 3), axis=1)
        loss = jnp.mean(jax.nn.logsumexp(scores, axis=1) - right)
        return loss, (loss, scores)

    grads, (loss, scores) = jax.grad(loss_of, has_aux=True)(params)
    accuracy = jnp.sum(jnp.argmax(scores, axis=1) == labels) / len(labels)
    return {name: params[name] - rate * grads[name] for name in params}, {
        "loss": loss,
        "accuracy": accuracy,
    }

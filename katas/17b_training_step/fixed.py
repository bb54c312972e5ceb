import jax
import jax.numpy as jnp
from jax import Array

Params = dict[str, Array]


def class_scores(params: Params, inputs: Array) -> Array:
    return jnp.tanh(inputs @ params["hidden"]) @ params["output"] + params["bias"]


def classifier_step(
    params: Params, inputs: Array, labels: Array, rate: Array
) -> tuple[Params, dict[str, Array]]:
    """Return the parameters after one step of gradient descent, and the metrics before it."""

    def loss_and_accuracy(params: Params) -> tuple[Array, Array]:
        scores = class_scores(params, inputs)
        chosen = jax.nn.log_softmax(scores)[jnp.arange(len(labels)), labels]
        return -chosen.mean(), jnp.mean(scores.argmax(axis=1) == labels)

    (loss, accuracy), grads = jax.value_and_grad(loss_and_accuracy, has_aux=True)(params)
    new_params = jax.tree.map(lambda p, g: p - rate * g, params, grads)
    return new_params, {"loss": loss, "accuracy": accuracy}


if __name__ == "__main__":
    params = {"hidden": jnp.eye(2), "output": jnp.eye(2, 3), "bias": jnp.zeros(3)}
    example = params, jnp.array([[1.0, 0.0], [0.0, 1.0]]), jnp.array([0, 2]), jnp.array(0.5)
    print("eagerly:", classifier_step(*example))
    print("under jit:", jax.jit(classifier_step)(*example))

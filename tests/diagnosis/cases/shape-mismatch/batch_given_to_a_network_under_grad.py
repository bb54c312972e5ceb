import jax
import jax.numpy as jnp


def dense(weight, bias, x):
    return weight @ x + bias


def predict(layers, x):
    for weight, bias in layers:
        x = dense(weight, bias, x)
    return x - jax.nn.logsumexp(x)


def loss(layers, xs, ys):
    scores = predict(layers, xs)  # ! shapes-differ: `predict` is written for one example  # ! cure: scores = jax.vmap(predict, in_axes=(None, 0))(layers, xs)
    return -jnp.mean(scores * ys)


layers = [(jnp.ones((6, 4)), jnp.ones(6)), (jnp.ones((3, 6)), jnp.ones(3))]
jax.jit(jax.grad(loss))(layers, jnp.ones((8, 4)), jnp.ones((8, 3)))

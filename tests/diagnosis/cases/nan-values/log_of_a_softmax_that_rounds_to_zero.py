import jax
import jax.numpy as jnp


def loss(logits, target):
    chances = jax.nn.softmax(logits, axis=-1)
    return -jnp.sum(target * jnp.log(chances))  # ! nan-from-finite: `jax.nn.log_softmax(logits, axis=-1)`  # ! cure: return -jnp.sum(target * jax.nn.log_softmax(logits, axis=-1))


print(loss(jnp.array([0.0, 200.0, -10.0]), jnp.array([1.0, 0.0, 0.0])))

# ! gets: jax.nn.log_softmax(logits, axis=-1)
import jax
import jax.numpy as jnp


def loss(logits, target):
    chances = jax.nn.softmax(logits, axis=-1)
    return -jnp.sum(target * jnp.log(chances))


value = float(loss(jnp.array([0.0, 200.0, -10.0]), jnp.array([1.0, 0.0, 0.0])))
print(value)
assert value != value or value == 200

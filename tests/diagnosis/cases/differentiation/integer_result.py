import jax
import jax.numpy as jnp


def errors(w, labels):
    return jnp.sum((w > 0) != labels)  # ! discrete-output: returns int32  # ! cure: return jnp.sum((jax.nn.sigmoid(w) - labels) ** 2)


jax.grad(errors)(jnp.ones(2), jnp.ones(2))

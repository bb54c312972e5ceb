import jax
import jax.numpy as jnp

history = []


def loss(w):
    value = jnp.sum(w**2)
    print("evaluating")
    history.append(value.item())
    best = jnp.argmax(w).item()
    return value + w[best], {"loss": value.item()}


jax.grad(loss, has_aux=True)(jnp.ones(2))

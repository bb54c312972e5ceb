import jax
import jax.numpy as jnp


def statistics(w):
    return {"size": jnp.abs(w).sum().item(), "count": w.size}  # ! item-under-grad


def loss(w):
    found = statistics(w)
    return w.sum() / found["count"] + found["size"]


jax.grad(loss)(jnp.ones(2))

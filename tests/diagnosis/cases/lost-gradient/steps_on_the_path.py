import jax
import jax.numpy as jnp


def accuracy_loss(weights, inputs):
    scores = jax.nn.softmax(inputs @ weights)
    picked = jnp.argmax(scores, axis=-1)  # ! flat-step: a choice of a position  # ! cure: picked = scores[:, 1]
    return jax.nn.logsumexp(1.0 * picked)


def heating_cost(settings, outside):
    def hour(inside, air):
        is_on = inside < settings["threshold"]  # ! flat-step: by `settings["threshold"]` is always zero  # ! cure: is_on = jax.nn.sigmoid(settings["threshold"] - inside)
        inside = inside + 0.1 * (air - inside) + settings["power"] * is_on
        return inside, inside

    return jnp.sum(jax.lax.scan(hour, 15.0, outside)[1])


def level(depth):
    return depth.astype(jnp.int32) * 0.5  # ! flat-step: derivative of `level` by `depth`  # ! cure: return depth * 0.5


def main():
    jax.vmap(jax.grad(accuracy_loss), (None, 0))(jnp.ones((2, 2)), jnp.ones((4, 3, 2)))
    jax.value_and_grad(heating_cost)({"threshold": 18.0, "power": 1.0}, jnp.ones(4))
    jax.jacfwd(level)(jnp.ones(2))


jax.jit(main)()

import jax
import jax.numpy as jnp


@jax.custom_vjp
def binarise(x):
    return jnp.sign(x)  # ! not: flat-step


binarise.defvjp(lambda x: (binarise(x), x), lambda x, g: (g * (jnp.abs(x) < 1),))


def frozen(params):
    label = jax.lax.stop_gradient(jnp.argmax(params["teacher"]))
    rounded = params["w"] + jax.lax.stop_gradient(jnp.round(params["w"]) - params["w"])
    return (rounded * jax.lax.stop_gradient(params["base"]))[label]


def actor_loss(params):
    value, logits = params["critic"] * 2.0, params["actor"] * 2.0  # ! not: result-left-out
    return jnp.sum(logits)


def critic_loss(params):
    return jnp.sum(params["critic"] ** 2)  # ! not: argument-unused


def force_error(params):
    return jax.grad(lambda x: params["k"] * x**2 + params["offset"])(1.0) ** 2


def free_particle(position, velocity):
    return 0.5 * velocity**2


def hinge(x):
    return x if x > 0 else 0.0


@jax.jit
def main(ones):
    shared = {"actor": ones, "critic": ones}
    return (
        jax.grad(frozen)({"teacher": ones, "w": ones, "base": ones}),
        jax.grad(actor_loss)(shared),
        jax.grad(critic_loss)(shared),
        jax.grad(force_error)({"k": 1.0, "offset": 0.0}),
        jax.grad(free_particle, 0)(1.0, 1.0),
        jax.grad(free_particle, 1)(1.0, 1.0),
    )


main(jnp.ones(2))
print(jax.grad(binarise)(2.0), jax.grad(lambda x: binarise(x) * 2)(2.0), jax.grad(hinge)(-1.0))

import jax
import jax.numpy as jnp
import optax
from jax import Array, lax


def sensor_loss(params: dict, batch: Array, wanted: Array) -> Array:
    return jnp.mean((batch @ params["weight"].T + params["bias"] - wanted) ** 2)


def train_epoch(params: dict, batches: Array, targets: Array) -> tuple[dict, Array]:
    """Return the parameters after one step on each batch, and the loss before each step."""
    optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adamw(0.1, weight_decay=0.05))

    def take_step(state: tuple, data: tuple[Array, Array]) -> tuple[tuple, Array]:
        params, opt_state = state
        loss, grads = jax.value_and_grad(sensor_loss)(params, *data)
        updates, opt_state = optimiser.update(grads, opt_state, params)
        return (optax.apply_updates(params, updates), opt_state), loss

    (params, _), losses = lax.scan(take_step, (params, optimiser.init(params)), (batches, targets))
    return params, losses


if __name__ == "__main__":
    params = {"weight": jnp.zeros((2, 3)), "bias": jnp.zeros(2)}
    example = params, jnp.ones((4, 5, 3)), jnp.ones((4, 5, 2))
    print("eagerly:", train_epoch(*example))
    print("under jit:", jax.jit(train_epoch)(*example))

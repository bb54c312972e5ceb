import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState


@jax.jit
def step(state):
    loss, grads = jax.value_and_grad(lambda p: state.apply_fn(p["w"]))(state.params)
    state = state.apply_gradients(grads=grads)  # ! origin
    return loss  # ! state-dropped: Return `state` too


state = TrainState.create(apply_fn=jnp.sum, params={"w": jnp.ones(3)}, tx=optax.sgd(0.1))
for _ in range(3):
    print(step(state))

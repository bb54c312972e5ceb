import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState


@jax.jit
def step(state):
    grads = jax.grad(lambda p: (p["w"] ** 2).sum())(state.params)
    return state.apply_gradients(grads=grads), grads["w"].sum()  # ! origin


state = TrainState.create(apply_fn=None, params={"w": jnp.ones(3)}, tx=optax.sgd(0.1))
for _ in range(3):
    new, slope = step(state)  # ! state-dropped: in `new`  # ! cure: state, slope = step(state)

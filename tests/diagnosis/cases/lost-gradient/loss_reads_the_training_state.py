import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.training.train_state import TrainState


@jax.jit
def step(state, inputs):
    def loss(params):
        outputs = state.apply_fn(state.params, inputs)  # ! argument-unused: with `params` in place of `state.params`  # ! cure: outputs = state.apply_fn(params, inputs)
        return jnp.mean(outputs**2)

    return state.apply_gradients(grads=jax.grad(loss)(state.params))


first = {"params": {"kernel": jnp.ones((2, 1)), "bias": jnp.ones(1)}}
state = TrainState.create(apply_fn=nn.Dense(1).apply, params=first, tx=optax.sgd(0.1))
state = step(state, jnp.ones((3, 2)))

import equinox as eqx
import jax
import jax.numpy as jnp
import optax
from jax import random


class Net(eqx.Module):
    layer: eqx.nn.Linear
    drop: eqx.nn.Dropout

    def __init__(self, key):
        self.layer, self.drop = eqx.nn.Linear(3, "scalar", key=key), eqx.nn.Dropout(0.1)

    def __call__(self, x, key):
        return self.layer(self.drop(x, key=key))


key, model_key, data_key = random.split(random.PRNGKey(0), 3)
model, data = eqx.filter_jit(Net)(model_key), random.normal(data_key, (16, 3))
optimiser = optax.chain(optax.clip_by_global_norm(1.0), optax.adam(0.01))
state = optimiser.init(eqx.filter(model, eqx.is_array))


@eqx.filter_jit(donate="all")
def step(model, state, x, key):
    loss = lambda m: jnp.mean((jax.vmap(m)(x, random.split(key, 4)) - x.sum(axis=1)) ** 2)
    updates, state = optimiser.update(eqx.filter_grad(loss)(model), state)
    return eqx.apply_updates(model, updates), state


for epoch in range(3):
    key, shuffle_key = random.split(key)
    for rows in random.permutation(shuffle_key, 16).reshape(4, 4):
        key, step_key = random.split(key)
        model, state = step(model, state, data[rows], step_key)

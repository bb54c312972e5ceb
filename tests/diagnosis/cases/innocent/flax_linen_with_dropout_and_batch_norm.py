import flax.linen as nn
import jax
import jax.numpy as jnp
import optax
from flax.training import train_state
from jax import random


class Net(nn.Module):
    def setup(self):
        self.embed, self.out = nn.Embed(10, 8), nn.Dense(1)

    @nn.compact
    def __call__(self, tokens, train):
        x = nn.LayerNorm()(self.embed(tokens).mean(axis=1))
        x = nn.BatchNorm(use_running_average=not train)(x)
        return self.out(nn.Dropout(0.1, deterministic=not train)(x))[:, 0]


key, init_key, data_key = random.split(random.key(0), 3)
tokens = random.randint(data_key, (8, 3), 0, 10)
variables = jax.jit(Net().init, static_argnums=2)(init_key, tokens, False)
state = train_state.TrainState.create(
    apply_fn=Net().apply, params=variables["params"], tx=optax.adam(0.01)
)


@jax.jit
def step(state, stats, key):
    def loss(params):
        rngs = {"dropout": random.fold_in(key, state.step)}
        out, new = state.apply_fn(
            {"params": params, "batch_stats": stats},
            tokens,
            True,
            rngs=rngs,
            mutable=["batch_stats"],
        )
        return optax.l2_loss(out, jnp.ones(8)).mean(), new["batch_stats"]

    grads, stats = jax.grad(loss, has_aux=True)(state.params)
    return state.apply_gradients(grads=grads), stats


stats = variables["batch_stats"]
for _ in range(8):
    state, stats = step(state, stats, key)

"""A Linen classifier trained with Adam on NumPy batches, whose loss is read on every step."""

import sys

import flax.linen as nn
import jax
import numpy as np
import optax
from flax.training.train_state import TrainState


class Classifier(nn.Module):
    @nn.compact
    def __call__(self, x, training):
        for _ in range(2):
            x = nn.relu(nn.LayerNorm()(nn.Dense(128)(x)))
            x = nn.Dropout(0.1, deterministic=not training)(x)
        return nn.Dense(10)(x)


@jax.jit
def step(state, x, labels, key):
    def loss(params):
        logits = state.apply_fn({"params": params}, x, True, rngs={"dropout": key})
        return optax.softmax_cross_entropy_with_integer_labels(logits, labels).mean()

    value, grads = jax.value_and_grad(loss)(state.params)
    return state.apply_gradients(grads=grads), value


generator = np.random.default_rng(0)
data = generator.normal(size=(4096, 64)).astype(np.float32)
classes = data[:, :10].argmax(axis=1)
key, start = jax.random.split(jax.random.key(0))
model = Classifier()
params = model.init(start, data[:1], False)["params"]
state = TrainState.create(apply_fn=model.apply, params=params, tx=optax.adam(1e-3))
losses = []
for count in range(int(sys.argv[1])):
    key, dropout = jax.random.split(key)
    rows = generator.integers(len(data), size=64)
    state, value = step(state, data[rows], classes[rows], dropout)
    losses.append(float(value))
    if count % 100 == 0:
        print(count, losses[-1])
print(losses[-1])

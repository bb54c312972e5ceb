"""A wide network with dropout and momentum, whose 25 MB of state are donated."""

import sys

import jax
import jax.numpy as jnp

key, *keys = jax.random.split(jax.random.key(0), 6)
data = jax.random.normal(keys[0], (4096, 1024))
classes = data[:, :10].argmax(axis=1)


def loss(layers, x, labels, key):
    for weights in layers[:-1]:
        x = jax.nn.relu(x @ weights)
    x = jnp.where(jax.random.bernoulli(key, 0.9, x.shape), x / 0.9, 0.0)
    return -jax.nn.log_softmax(x @ layers[-1])[jnp.arange(len(x)), labels].mean()


@jax.jit(donate_argnums=(0, 1))
def step(layers, speeds, key, data):
    key, batch_key, dropout_key = jax.random.split(key, 3)
    rows = jax.random.randint(batch_key, (128,), 0, len(data))
    value, grads = jax.value_and_grad(loss)(layers, data[rows], classes[rows], dropout_key)
    speeds = [0.9 * speed + grad for speed, grad in zip(speeds, grads, strict=True)]
    return [w - 0.003 * s for w, s in zip(layers, speeds, strict=True)], speeds, key, value


shapes = [(1024, 1024)] * 3 + [(1024, 10)]
layers = [0.03 * jax.random.normal(k, shape) for k, shape in zip(keys[1:], shapes, strict=True)]
speeds = [jnp.zeros(shape) for shape in shapes]
for count in range(int(sys.argv[1])):
    layers, speeds, key, value = step(layers, speeds, key, data)
    if count % 100 == 0:
        print(count, value)
print(float(value))

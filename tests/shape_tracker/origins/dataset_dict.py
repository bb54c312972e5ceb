import jax
import jax.numpy as jnp
import numpy as np


def make_dataset(count):
    rng = np.random.default_rng(2)
    rooms = rng.integers(1, 6, count)
    area = rng.uniform(30, 200, count)
    inputs = np.stack([rooms, area])  # origin
    return {"inputs": np.log(inputs), "price": 3.0 * area}


def predict(params, inputs):
    return inputs @ params  # fails


def loss(params, data):
    return jnp.mean((predict(params, data["inputs"]) - data["price"]) ** 2)


def main():
    data = make_dataset(50)
    params = jnp.zeros(2)
    jax.jit(jax.grad(loss))(params, data)


main()

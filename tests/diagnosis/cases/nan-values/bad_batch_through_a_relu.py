import jax
import jax.numpy as jnp


def loss(weights, batch):
    scaled = batch / batch.std()  # ! nan-from-finite: 0 / 0
    return jnp.mean((jax.nn.relu(scaled @ weights[0]) @ weights[1]) ** 2)


weights = [jnp.ones((2, 2)), jnp.ones(2)]
print(jax.jit(jax.grad(loss))(weights, jnp.zeros((3, 2))))

import jax
import jax.numpy as jnp
from jax import Array


def forward(weights: Array, features: Array) -> Array:
    return jax.nn.softplus(features @ weights)


def regression_loss(weights: Array, features: Array, targets: Array) -> Array:
    """Return the mean squared error of the predictions."""
    predictions = forward(weights, features)
    errors = predictions - targets
    return jnp.mean(errors**2)


if __name__ == "__main__":
    example = (
        jnp.array([[1.0], [2.0]]),
        jnp.array([[9.0, 3.0], [5.0, 9.0], [7.0, 6.0]]),
        jnp.array([15.0, 23.0, 19.0]),
    )
    print("eagerly:", regression_loss(*example))
    print("under jit:", jax.jit(regression_loss)(*example))

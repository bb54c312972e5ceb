"""Errors raised inside Flax, Equinox, Optax and Chex are blamed on the user's line."""

import chex
import equinox as eqx
import jax
import jax.numpy as jnp
import optax
import pytest
from flax import linen

KEY = jax.random.key(0)


@pytest.fixture
def nnx():
    """It imports JAX's private names, so it can lag behind a new JAX."""
    return pytest.importorskip("flax.nnx", exc_type=ImportError)


def test_linen_applied_to_other_features_than_it_was_made_for(explained):
    class Model(linen.Module):
        @linen.compact
        def __call__(self, x):
            x = linen.relu(x)
            return linen.Dense(2)(x)  # fails

    with explained("axis 1 of `x` has 5", "kernel"):
        data = jnp.ones((4, 6))
        params = Model().init(KEY, data)
        fewer = data[:, 1:]  # origin
        Model().apply(params, fewer)


def test_linen_layer_applied_directly(explained):
    with explained("axis 1 of `fewer` has 5"):
        layer = linen.Dense(2)
        params = layer.init(KEY, jnp.ones((4, 6)))
        fewer = jnp.ones((4, 6))[:, 1:]  # origin
        layer.apply(params, fewer)  # fails


def test_nnx_linear_after_a_flatten(explained, nnx):
    class Model(nnx.Module):
        def __init__(self):
            self.head = nnx.Linear(10, 2, rngs=nnx.Rngs(0))  # involved

        def __call__(self, x):
            x = x.reshape(len(x), -1)  # origin
            return self.head(x)  # fails

    with explained("axis 1 of `x` has 12", "flax's `Linear` has 10"):
        nnx.jit(lambda model, x: model(x))(Model(), jnp.ones((4, 3, 4)))


def test_nnx_convolution_with_channels_first(explained, nnx):
    with explained("axis 3 of `images` has 8", suggests="moveaxis"):
        layer = nnx.Conv(3, 4, (2, 2), rngs=nnx.Rngs(0))
        images = jnp.ones((1, 3, 8, 8))  # origin
        layer(images)  # fails


def test_equinox_layer_given_a_batch(explained):
    with explained("axis 0 of `batch` has 10", suggests="`jax.vmap(layer)(batch)`"):
        layer = eqx.nn.Linear(6, 2, key=KEY)
        batch = jnp.ones((10, 6))
        layer(batch)  # fails


def test_equinox_convolution_given_a_batch(explained):
    with explained("`batch` has shape (2, 3, 8, 8)", suggests="`jax.vmap(layer)(batch)`"):
        layer = eqx.nn.Conv2d(3, 4, 2, key=KEY)
        batch = jnp.ones((2, 3, 8, 8))  # origin
        layer(batch)  # fails


def test_equinox_layers_that_do_not_meet(explained):
    class Model(eqx.Module):
        layers: list

        def __call__(self, x):
            for layer in self.layers:
                x = layer(x)  # fails
            return x

    with explained("has 8", "axis 0 of `x` has 4"):
        first = eqx.nn.Linear(6, 4, key=KEY)  # involved
        second = eqx.nn.Linear(8, 2, key=KEY)
        eqx.filter_jit(jax.vmap(Model([first, second])))(jnp.ones((10, 6)))


def test_optax_loss_on_a_column(explained):
    with explained(
        "`predictions` has shape (4, 1)", "`targets` has shape (4,)", suggests="`targets[:, None]`"
    ):
        targets = jnp.ones(4)
        predictions = jnp.ones((4, 3)) @ jnp.ones((3, 1))  # involved
        optax.l2_loss(predictions, targets)  # fails


def test_optax_integer_labels_that_are_one_hot(explained):
    with explained("`labels` has shape (4, 3)"):
        logits = jnp.ones((4, 3))
        labels = jax.nn.one_hot(jnp.arange(4), 3, dtype=int)  # involved
        optax.softmax_cross_entropy_with_integer_labels(logits, labels)  # fails


def test_optax_updates_for_other_parameters(explained):
    with explained("`params['w']`", "`updates['w']`", suggests="Drop the transpose"):
        params = {"w": jnp.ones((3, 2)), "b": jnp.ones(2)}
        updates = {"w": params["w"].T, "b": jnp.ones(2)}  # origin
        optax.apply_updates(params, updates)  # fails


def test_chex_assertion(explained):
    with explained("`values` has shape (4, 1)"):
        values = jnp.ones((4, 3))[:, :1]  # origin
        chex.assert_shape(values, (4,))  # fails


def test_nnx_parameter_used_directly(explained, nnx):
    class Model(nnx.Module):
        def __init__(self):
            self.w = nnx.Param(jnp.ones((5, 4)))  # involved

        def __call__(self, x):
            return x @ self.w  # fails

    with explained("axis 1 of `x` has 3 and axis 0 of `self.w` has 5"):
        Model()(jnp.ones((2, 3)))

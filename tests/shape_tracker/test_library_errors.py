"""Errors raised inside Flax, Equinox, Optax and Chex are blamed on the user's line."""

import chex
import equinox as eqx
import jax
import jax.numpy as jnp
import optax
import pytest
from flax import linen

from jaxcrimes.shape_tracker import JaxShapeTracker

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
    with explained('`params["w"]`', '`updates["w"]`', suggests="Drop the transpose"):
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


def test_the_leaf_of_a_large_pytree_that_an_optimiser_refused(explained):
    leaves = '`grads["l9"]["w"]` has 3', '`state[0].mu["l9"]["w"]` has 2'
    with explained(*leaves, suggests='`grads["l9"]["w"].T`', rule="broadcast-sizes"):
        params = {f"l{i}": {"w": jnp.ones((3, 2)), "b": jnp.ones(2)} for i in range(12)}
        optimiser = optax.scale_by_adam()
        state = (optimiser.init(params),)
        grads = params | {"l9": {"w": jnp.ones((2, 3)), "b": jnp.ones(2)}}
        optax.chain(optimiser).update(grads, state)  # fails


def test_a_librarys_vmap_is_explained_in_the_users_names(explained):
    with explained("axis 0 of `left` has 4 and axis 0 of `right` has 5", suggests="`left`"):
        left, right = jnp.ones((4, 3)), jnp.ones((5, 3))
        eqx.filter_vmap(jnp.add)(left, right)  # fails


def test_a_librarys_loop_is_explained_in_the_users_names(explained):
    with explained("the carry `memory` starts with shape (1, 4)", rule="carry-shape"):
        x, memory = jnp.ones((2, 5, 3)), jnp.ones((1, 4))
        linen.RNN(linen.SimpleCell(4)).init(KEY, x, initial_carry=memory)  # fails


def test_a_library_unpacks_the_users_array(explained):
    with explained("`batch` has shape (4, 5, 8), so 3 axes, but the library unpacks 2"):
        batch = jnp.ones((4, 5, 8))
        eqx.nn.MultiheadAttention(2, 8, key=KEY)(batch, batch, batch)  # fails


ORTHOGONAL = linen.initializers.orthogonal()
SETTINGS_AT_FAULT = {
    "named": lambda x: linen.Dense(3, bias_init=ORTHOGONAL).init(KEY, x),
    "written in place": lambda x: linen.Conv(3, 2, bias_init=linen.initializers.he_normal()).init(
        KEY, x
    ),
    "under jit": jax.jit(lambda x: linen.LayerNorm(bias_init=ORTHOGONAL).init(KEY, x + 1)),
    "no array but a key": lambda x: jax.nn.initializers.glorot_normal()(KEY, (3,)),
}


@pytest.mark.parametrize("call", SETTINGS_AT_FAULT.values(), ids=SETTINGS_AT_FAULT)
def test_an_array_that_never_reached_the_refusal_is_not_blamed(call):
    with pytest.raises(ValueError) as raised, JaxShapeTracker(quiet=True) as tracker:
        call(jnp.ones((6, 3)).reshape(2, 3, 3))
    failure = tracker.failure
    assert (failure.file, failure.inputs, failure.origins) == (__file__, (), ())
    assert str(raised.value)[:40] in failure.message
    assert "`shape` = (3,)" in failure.message
    assert "(2, 3, 3)" not in failure.message


def test_a_librarys_check_of_its_settings_gives_no_origin():
    with pytest.raises(AssertionError), JaxShapeTracker(quiet=True) as tracker:
        linen.MultiHeadDotProductAttention(3, qkv_features=8).init(KEY, jnp.ones((12, 5)))
    assert "divisible by number of heads" in tracker.failure.message
    assert tracker.failure.origins == ()


def test_an_array_that_the_library_reshaped_before_it_failed(explained):
    with explained("`rows` has shape (12, 5)"):
        rows = jnp.ones((12, 5))  # origin
        linen.Conv(4, (2, 2, 2)).init(KEY, rows)  # fails

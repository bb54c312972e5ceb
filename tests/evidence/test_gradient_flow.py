"""Where a gradient ends, read from a plain jaxpr and checked against `jax.grad`."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from jax.experimental.ode import odeint

from jaxcrimes.evidence.programs.gradient_flow import End, endings


def late_in_a_loop(a, b):
    def shift(carry, _):
        return (carry[1], carry[2], b), None

    return a.sum() + lax.scan(shift, (a, a, a), length=3)[0][0].sum()


def dropped(a, b):
    jnp.sin(b)
    return a.sum()


LOSSES = {
    "unused": (lambda a, b: a.sum(), End.UNUSED),
    "dropped": (dropped, End.DROPPED),
    "floor": (lambda a, b: (a * jnp.floor(b)).sum(), End.FLAT),
    "mask": (lambda a, b: jnp.where(b > 1, a, 0).sum(), End.FLAT),
    "order": (lambda a, b: a[jnp.argsort(b)[0]], End.FLAT),
    "branch": (lambda a, b: lax.cond(b[0] > 0, jnp.sum, jnp.max, a), End.FLAT),
    "cut before softmax": (lambda a, b: a @ jax.nn.log_softmax(jnp.sign(b)), End.FLAT),
    "cut after softmax": (lambda a, b: a[jax.nn.softmax(b).argmax()], End.FLAT),
    "sorted": (lambda a, b: a @ jnp.sort(b), None),
    "relu": (lambda a, b: a @ jax.nn.relu(b), None),
    "straight through": (lambda a, b: a @ (b + lax.stop_gradient(jnp.round(b) - b)), None),
    "late in a loop": (late_in_a_loop, None),
}


@pytest.mark.parametrize("name", LOSSES)
def test_an_ending_is_found_just_where_the_gradient_is_zero(name):
    (loss, kind), inputs = LOSSES[name], (np.float32([1, 2]), np.float32([0.7, 1.4]))
    found = endings(jax.make_jaxpr(loss)(*inputs))
    assert {at: each.kind for at, each in found.items()} == ({1: kind} if kind else {})
    assert np.any(jax.jit(jax.grad(loss, 1))(*inputs)) == (kind is None)


@pytest.mark.parametrize("inner", [jnp.sin, jnp.round])
def test_a_stopped_gradient_is_not_lost(inner):
    jaxpr = jax.make_jaxpr(lambda a, b: a * lax.stop_gradient(inner(b)))(1.0, 1.0)
    assert endings(jaxpr) == {}


def test_an_auxiliary_output_tells_state_from_a_term_that_is_left_out():
    def loss(weights, running_mean, decoder):
        return weights.sum(), (0.9 * running_mean, decoder.sum())

    found = endings(jax.make_jaxpr(loss)(*np.ones((3, 2))), result_count=1)
    assert {at: each.kind for at, each in found.items()} == {1: End.STATE, 2: End.AUXILIARY}


def test_a_path_is_followed_into_the_equation_that_odeint_solves():
    def slope(y, t, rate, push):
        return jax.nn.relu(push) - jnp.round(rate) * y

    jaxpr = jax.make_jaxpr(lambda *args: odeint(slope, 1.0, jnp.arange(2.0), *args)[-1])(1.0, 1.0)
    assert {at: each.cause for at, each in endings(jaxpr).items()} == {0: "round"}


def test_a_step_inside_a_custom_gradient_ends_no_path():
    @jax.custom_gradient
    def binarise(x):
        return jnp.sign(x), lambda g: g

    assert endings(jax.make_jaxpr(lambda x: binarise(x))(1.0)) == {}

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import floats, positive
from jax import lax

from jaxcrimes.assertion import check_assertions, with_runtime_assertions


def steps_until_failure(x):
    def body(state):
        return state[0] + 1, positive(state[1]) - 1

    return lax.while_loop(lambda state: (state[0] < 9) & check_assertions(), body, (0, x))[0]


def test_unwrapped_it_is_true():
    assert check_assertions().dtype == bool
    assert check_assertions()
    np.testing.assert_array_equal(jax.jit(jax.vmap(steps_until_failure))(floats(2, 0)), [9, 9])


@pytest.mark.parametrize("transform", [lambda f: f, jax.jit, jax.checkpoint])
@pytest.mark.parametrize(("x", "expected"), [(2.0, 3), (20.0, 9)])
def test_it_ends_a_while_loop(transform, x, expected):
    assert with_runtime_assertions(transform(steps_until_failure))(x)[0] == expected


@pytest.mark.parametrize(
    "checked",
    [
        with_runtime_assertions(jax.vmap(steps_until_failure)),
        jax.vmap(with_runtime_assertions(steps_until_failure)),
    ],
)
def test_each_lane_stops_on_its_own(checked):
    np.testing.assert_array_equal(checked(floats(2, 20, 0))[0], [3, 9, 1])


@pytest.mark.parametrize(
    "ask",
    [
        check_assertions,
        jax.jit(check_assertions),
        lambda: lax.cond(True, check_assertions, lambda: jnp.array(True)),
        lambda: lax.map(lambda _: check_assertions(), jnp.arange(2))[1],
        lambda: steps_until_failure(20.0) > 0,
    ],
)
def test_it_sees_earlier_assertions_and_not_later_ones(ask):
    def run(x):
        before = ask()
        positive(x)
        return before, ask()

    before, after = jax.jit(with_runtime_assertions(jax.vmap(run)))(floats(1, -1))[0]
    np.testing.assert_array_equal(before, [True, True])
    np.testing.assert_array_equal(after, [True, False])


def test_lanes_stay_aligned_when_an_outer_vmap_does_not_reach_the_assertion():
    def row(_):
        return jax.vmap(lambda x: (positive(x), check_assertions())[1])(floats(1, -1))

    answers = with_runtime_assertions(jax.vmap(row))(floats(0, 0))[0]
    np.testing.assert_array_equal(answers, [[True, False]] * 2)


def test_after_a_vmap_it_covers_every_lane():
    checked = with_runtime_assertions(lambda xs: (jax.vmap(positive)(xs), check_assertions())[1])
    assert checked(floats(1, 2))[0]
    assert not checked(floats(1, -2))[0]


@pytest.mark.parametrize("use_like", [True, False])
@pytest.mark.parametrize("remat", ["nothing", "step", "scan"])
def test_it_steers_a_scan_under_grad(use_like, remat):
    def total(weight, xs):
        def step(carry, x):
            healthy = check_assertions(carry if use_like else None)
            return jnp.where(healthy, carry + weight * positive(x), carry), None

        return lax.scan(jax.checkpoint(step) if remat == "step" else step, 0.0, xs)[0]

    checked = jax.jit(
        with_runtime_assertions(jax.grad(jax.checkpoint(total) if remat == "scan" else total))
    )
    assert checked(1.0, floats(1, 2, 4, 8))[0] == 15
    assert checked(1.0, floats(1, -2, 4, 8))[0] == -1


def test_the_result_lives_where_like_does():
    device = jax.devices()[2]
    assert check_assertions(jax.device_put(floats(1), device)).devices() == {device}
    with pytest.raises(TypeError, match="array or None"):
        check_assertions("cpu")

"""Which failure is kept, where it is said to be, and what must stay quiet."""

import inspect

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import custom_vjp_of, failures, floats, only_failure, place, positive
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxcrimes.assertion import runtime_assert, with_runtime_assertions


def by_scan(xs, **options):
    return lax.scan(lambda total, x: (total + positive(x), None), 0.0, xs, **options)[0]


def by_fori(xs):
    return lax.fori_loop(0, len(xs), lambda i, total: total + positive(xs[i]), 0.0)


def by_while(xs, count=None):
    def body(state):
        return state[0] + 1, state[1] + positive(xs[state[0]])

    return lax.while_loop(lambda s: s[0] < (len(xs) if count is None else count), body, (0, 0.0))[1]


def report(function, *args):
    failure = only_failure(jax.jit(with_runtime_assertions(function))(*args)[1])
    assert str(failure).startswith(f"not positive: {float(failure.fix(None))}\n")
    return float(failure.fix(None)), place(failure)


@pytest.mark.parametrize("loop", [by_scan, by_fori, by_while, jax.grad(by_scan)])
def test_a_loop_keeps_its_first_failure(loop):
    assert report(loop, floats(1, 2, -3, 4, -9, -1, 5)) == (-3, ["iteration 2"])


def test_a_reversed_scan_counts_steps_in_the_order_run():
    assert report(lambda xs: by_scan(xs, reverse=True), floats(-1, 2, -3, 4)) == (
        -3,
        ["iteration 1"],
    )


GRID = jnp.array([[1.0, 1, 1], [1, 1, -2], [-3, 1, 1]])


def rows(function):
    return lambda grid: lax.map(function, grid)


@pytest.mark.parametrize(
    ("function", "expected"),
    [
        (rows(by_scan), ["iteration 1", "iteration 2"]),
        (rows(jax.vmap(positive)), ["iteration 1", "batch index 2"]),
        (jax.vmap(by_scan), ["batch index 1", "iteration 2"]),
        (jax.vmap(jax.jit(by_scan)), ["batch index 1", "iteration 2"]),
        (jax.vmap(by_while), ["batch index 1", "iteration 2"]),
        (jax.vmap(jax.vmap(positive)), ["batch index 1", "batch index 2"]),
    ],
)
def test_nested_positions_read_like_python_loops(function, expected):
    assert report(function, GRID) == (-2, expected)


def test_a_vmap_that_does_not_reach_the_values_adds_no_index():
    assert report(jax.hessian(by_scan), floats(1, -2, 3)) == (-2, ["iteration 1"])


def test_vmap_outside_adds_a_batch_index_and_keeps_every_lane():
    failure = only_failure(jax.vmap(with_runtime_assertions(by_scan), in_axes=1)(GRID.T)[1])
    assert place(failure) == ["batch index 1", "iteration 2"]
    assert failure.fix(None) == -2
    np.testing.assert_array_equal(failure.predicate, [True, False, False])
    np.testing.assert_array_equal(failure.fmt_args["x"][1:], [-2, -3])


@pytest.mark.parametrize("transform", [jax.grad, lambda f: jax.grad(jax.checkpoint(f))])
@pytest.mark.parametrize(
    "check",
    [
        positive,
        jax.jit(positive),
        jax.checkpoint(positive),
        lambda x: lax.cond(x < 0, positive, jnp.sin, x),
        custom_vjp_of(positive),
        lambda x: x * lax.stop_gradient(by_while(x[None])),
    ],
)
def test_an_invariant_assertion_stays_in_its_loop(transform, check):
    def power(x, length):
        return lax.scan(lambda c, _: (c * check(x), None), 1.0, length=length)[0]

    def empty_then_three(x):
        return transform(lambda x: power(x, 0) + power(2 * x, 3))(x)

    value, where = report(empty_then_three, -1.0)
    assert (value, where[0]) == (-2, "iteration 0")


@pytest.mark.parametrize("transform", [jax.grad, lambda f: jax.grad(jax.checkpoint(f))])
@pytest.mark.parametrize(
    "check",
    [
        lambda x: lax.cond(True, positive, jnp.sin, x),
        lambda x: lax.map(positive, x[None]),
        custom_vjp_of(positive),
        lambda x: jax.shard_map(
            positive, mesh=Mesh(jax.devices(), "d"), in_specs=P(), out_specs=P()
        )(x),
    ],
)
def test_a_check_whose_result_is_unused_survives_grad_of_scan(transform, check):
    def product(xs):
        return lax.scan(lambda c, x: (check(x), (c * x, None))[1], 1.0, xs)[0]

    assert report(transform(product), floats(1, -2, -3))[1][0] == "iteration 1"


@pytest.mark.parametrize("function", [by_scan, jax.vmap(positive), lambda _: by_while(-GRID[0], 0)])
def test_nothing_fails_when_nothing_runs(function):
    (assertion,) = with_runtime_assertions(function)(floats())[1]
    assert assertion.valid()
    assert "not positive" in str(assertion)


@pytest.mark.parametrize(("start", "expected"), [(2.0, "iteration 2"), (-1.0, "iteration 0")])
def test_a_while_condition_is_checked_every_time_including_the_last(start, expected):
    def countdown(x):
        return lax.while_loop(lambda x: positive(x) > 0, lambda x: x - 1, x)

    assert report(countdown, start)[1] == [expected]


def sign_checked(x):
    def upper(x):
        runtime_assert(x < 10, "out of range")
        return x

    def lower(x):
        runtime_assert(jnp.array([x > -10, x < 0]), "out of range", exception_type=ValueError)
        return -x

    return lax.cond(x >= 0, upper, lower, x)


def line_of(text):
    lines, first = inspect.getsourcelines(sign_checked)
    return first + next(number for number, line in enumerate(lines) if text in line)


@pytest.mark.parametrize(("x", "text"), [(20.0, "x < 10"), (-20.0, "x > -10")])
def test_each_branch_keeps_its_own_line(x, text):
    _, assertions = with_runtime_assertions(sign_checked)(x)
    assert len(assertions) == 2
    failure = only_failure(assertions)
    assert f"{__file__}:{line_of(text)}" in str(failure)


@pytest.mark.parametrize(
    "batched",
    [
        jax.vmap(sign_checked),
        jax.vmap(jax.jit(sign_checked)),
        jax.vmap(jax.grad(sign_checked)),
        jax.grad(lambda xs: jax.vmap(sign_checked)(xs).sum()),
        lambda xs: jax.vmap(jax.vmap(sign_checked))(xs[None]),
    ],
)
def test_a_branch_not_taken_raises_no_alarm(batched):
    checked = jax.jit(with_runtime_assertions(batched))
    assert not failures(checked(floats(5, -5, 1))[1])
    assert place(only_failure(checked(floats(5, -5, 20))[1]))[-1] == "batch index 2"


@pytest.mark.parametrize("nested", [False, True])
def test_a_finished_lane_raises_no_alarm(nested):
    xs = floats(1, 1, -1, -2)

    def run(counts):
        lanes = jax.vmap(lambda count: by_while(xs + 9 * (count == 4), count))
        return jax.vmap(lanes)(counts[None]) if nested else lanes(counts)

    checked = jax.jit(with_runtime_assertions(run))
    assert not failures(checked(jnp.array([0, 2, 4]))[1])
    failure = only_failure(checked(jnp.array([4, 3, 1]))[1])
    assert place(failure)[-2:] == ["batch index 1", "iteration 2"]


def test_an_array_predicate_keeps_the_whole_first_failing_array():
    def run(grid):
        lax.map(lambda row: runtime_assert(row > 0, "{row}", {"row": row}), grid)

    failure = only_failure(with_runtime_assertions(run)(GRID)[1])
    np.testing.assert_array_equal(failure.predicate, [True, True, False])
    np.testing.assert_array_equal(failure.fmt_args["row"], GRID[1])
    assert place(failure) == ["iteration 1", "false for 1 of 3 elements", "first at [2]"]


def test_assertions_come_in_program_order():
    def say(word):
        runtime_assert(True, word)

    def run(x):
        say("a")
        jax.jit(lambda: say("b"))()
        lax.scan(lambda c, _: (c, (say("c"), say("d"))), x, length=2)
        say("e")

    assert [item.message for item in with_runtime_assertions(run)(1.0)[1]] == list("abcde")

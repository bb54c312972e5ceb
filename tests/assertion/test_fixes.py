import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import floats, only_failure, place
from jax import lax
from jax.sharding import Mesh
from jax.sharding import PartitionSpec as P

from jaxcrimes.assertion import (
    First,
    Largest,
    run_with_fixes,
    runtime_assert,
    with_runtime_assertions,
)


def double(buffer, _):
    return jnp.zeros(2 * len(buffer))


def gather(buffer, xs, *, above=0.0):
    keep = xs > above
    count = keep.sum()
    runtime_assert(
        count <= len(buffer),
        "{count} values for {size} slots",
        {"count": count, "size": len(buffer)},
        OverflowError,
        fix_fn=double,
        fix_args=None,
    )
    return buffer.at[jnp.where(keep, keep.cumsum() - 1, len(buffer))].set(xs, mode="drop")


XS = floats(1, 2, 3, 4, 5)


@pytest.mark.parametrize(
    "function",
    [
        gather,
        jax.jit(gather),
        with_runtime_assertions(gather),
        jax.jit(with_runtime_assertions(gather)),
        functools.partial(with_runtime_assertions(gather)),
    ],
)
def test_a_buffer_grows_until_it_fits(function):
    result = run_with_fixes(function, jnp.zeros(1), XS, above=2.5, max_attempts=3)
    np.testing.assert_array_equal(result, [3, 4, 5, 0])


def test_the_attempts_run_out():
    with pytest.raises(OverflowError, match="5 values for 4 slots") as caught:
        run_with_fixes(gather, jnp.zeros(1), XS, max_attempts=3)
    assert "attempt 3 of 3" in caught.value.__notes__[0]


def test_only_failed_assertions_are_fixed_and_in_order():
    def run(log):
        for name, passed in (("a", bool(log)), ("b", True), ("c", bool(log))):
            runtime_assert(passed, fix_fn=lambda log, _, name=name: log + name, fix_args=())
        return log

    assert run_with_fixes(run, "") == "ac"


def test_a_failure_without_a_fix_stops_the_loop():
    def run(buffer):
        gather(buffer, XS)
        runtime_assert(False, "beyond repair", exception_type=ValueError)

    with pytest.raises(ValueError, match="beyond repair") as caught:
        run_with_fixes(run, jnp.zeros(1))
    assert "no fix_fn" in caught.value.__notes__[0]


def test_a_wrapped_function_with_no_assertions():
    assert run_with_fixes(jax.jit(with_runtime_assertions(jnp.negative)), 1.0) == -1


@pytest.mark.parametrize("attempts", [0, 1.5, None])
def test_max_attempts_must_be_a_count(attempts):
    with pytest.raises(ValueError, match="max_attempts"):
        run_with_fixes(gather, jnp.zeros(1), XS, max_attempts=attempts)


def fill_in_a_scan(mark):
    @jax.jit
    def positives(buffer, xs):
        def step(state, x):
            buffer, count = state
            needed = count + (x > 0)
            runtime_assert(
                needed <= len(buffer), fix_fn=lambda _, n: jnp.zeros(int(n)), fix_args=mark(needed)
            )
            return (jnp.where(x > 0, buffer.at[count].set(x, mode="drop"), buffer), needed), None

        return lax.scan(step, (buffer, 0), xs)[0][0]

    return positives


@pytest.mark.parametrize("mark", [Largest, lambda need: need])
def test_the_largest_need_of_a_scan_takes_one_retry(mark):
    result = run_with_fixes(fill_in_a_scan(mark), jnp.zeros(1), XS, max_attempts=2)
    np.testing.assert_array_equal(result, XS)


def test_giving_up_in_a_loop_points_to_largest():
    with pytest.raises(AssertionError, match="iteration 2") as caught:
        run_with_fixes(fill_in_a_scan(First), jnp.zeros(1), XS, max_attempts=2)
    assert "fix_args=Largest(need)" in caught.value.__notes__[0]


def in_a_while(function):
    return lambda xs: lax.while_loop(
        lambda i: i < len(xs), lambda i: (function(xs[i]), i + 1)[1], 0
    )


def in_a_branch(function):
    return lambda x: lax.cond(x != 7, function, jnp.abs, x)


REPEATS = {
    "scan": lambda f: each(f),
    "while": in_a_while,
    "vmap": jax.vmap,
    "branch": lambda f: each(in_a_branch(f)),
    "scan of scans": lambda f: lambda xs: each(each(f))(xs.reshape(4, 2)),
    "vmap of whiles": lambda f: lambda xs: jax.vmap(in_a_while(f))(xs.reshape(4, 2)),
    "shards": lambda f: jax.shard_map(
        each(f), mesh=Mesh(jax.devices(), "d"), in_specs=P("d"), out_specs=P("d")
    ),
}


@pytest.mark.parametrize("repeat", REPEATS.values(), ids=REPEATS)
def test_a_fix_gets_one_whole_failure_that_is_the_worst_and_the_message_the_first(repeat):
    def limit(x):
        given = {"x": x, "twice": jnp.stack([x, x]).astype(int)}
        runtime_assert(x <= 10, "{x}", {"x": x}, fix_fn=lambda _, args: args, fix_args=given)
        runtime_assert(x >= 5, "{x}", {"x": x}, fix_fn=lambda _, least: least, fix_args=x)
        return x

    xs = floats(4, 12, 6, 2, 40, 7, 3, 11)
    high, low = jax.jit(with_runtime_assertions(repeat(limit)))(xs)[1]
    assert jax.tree.map(lambda x: x.tolist(), high.fix(None)) == {"x": 40, "twice": [40, 40]}
    assert low.fix(None) == 2
    assert [str(failure).split()[0] for failure in (high, low)] == ["12.0", "4.0"]


def test_a_growing_need_takes_one_retry_whatever_is_passed_with_it():
    def run(size):
        def step(count, key):
            given = {"a": 1000 * jax.random.normal(key), "key": key, "need": count + 1}
            runtime_assert(count < size, fix_fn=lambda _, given: given["need"], fix_args=given)
            return count + 1, None

        lax.scan(step, 0, jax.random.split(jax.random.key(0), 50))
        return size

    assert run_with_fixes(run, 2, max_attempts=2) == 50


def test_a_step_size_that_fails_at_every_step_takes_two_retries():
    def run(size):
        def step(most):
            runtime_assert(size <= most, fix_fn=lambda _, most: most, fix_args=most)

        lax.map(step, jnp.linspace(0.125, 0.9, 20))
        return size

    assert run_with_fixes(run, 1.0, max_attempts=3) == 0.125


def test_first_gives_the_step_at_which_a_nan_came_in():
    def total(xs):
        def step(total, i):
            fix = lambda xs, i: xs.at[i].set(0)  # noqa: E731
            runtime_assert(jnp.isfinite(total + xs[i]), fix_fn=fix, fix_args=First(i))
            return total + xs[i], None

        return lax.scan(step, 0.0, jnp.arange(len(xs)))[0]

    assert run_with_fixes(total, floats(1, np.nan, 2, 3), max_attempts=2) == 6


def need(x):
    """Negative, so that the zeros of a step that never ran would be noticed."""
    args = {"first": x, "most": Largest((x, jnp.stack([x, -20 - x]).astype(int)))}
    runtime_assert(x < -6, "{x}", {"x": Largest(x)}, fix_fn=lambda _, args: args, fix_args=args)
    return x


def need_if_negative(x):
    return lax.cond(x < 0, need, jnp.abs, x)


def need_while_negative(xs):
    return lax.while_loop(lambda i: xs[i] < 0, lambda i: (need(xs[i]), i + 1)[1], 0)


def each(function):
    return lambda xs: lax.map(function, xs)


@pytest.mark.parametrize(
    "function",
    [
        each(each(need_if_negative)),
        each(jax.vmap(need_if_negative)),
        jax.vmap(each(need_if_negative)),
        each(need_while_negative),
        jax.vmap(need_while_negative),
        jax.grad(lambda grid: each(each(need_if_negative))(grid).sum()),
        lambda grid: jax.shard_map(
            each(each(need_if_negative)),
            mesh=Mesh(jax.devices(), "d"),
            in_specs=P("d"),
            out_specs=P("d"),
        )(grid),
    ],
)
def test_largest_covers_every_step_and_lane_that_ran(function):
    grid = jnp.array([[-9.0, -5, 1], [1, 1, 1], [-2, -4, 1], [-12, 1, 1]])
    failure = only_failure(jax.jit(with_runtime_assertions(function))(grid)[1])
    given = jax.tree.map(lambda leaf: leaf.tolist(), failure.fix(None))
    assert given == {"first": -5, "most": (-2, [-2, -8])}
    assert str(failure).startswith("-2.0\n")
    assert place(failure)[-1].endswith(" 1")


def test_largest_covers_a_vmap_outside_and_needs_no_loop():
    checked = with_runtime_assertions(need)
    assert only_failure(jax.vmap(checked)(floats(-5, -2))[1]).fix(None)["most"][0] == -2
    assert only_failure(checked(-5.0)[1]).fix(None)["most"][0] == -5

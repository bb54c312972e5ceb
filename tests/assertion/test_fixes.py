import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from assertion.support import floats

from jaxcrimes.assertion import run_with_fixes, runtime_assert, with_runtime_assertions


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

"""`run_with_fixes`: run, repair, run again."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

from jaxcrimes.assertion._assertion import RuntimeAssertion, fix_sees_one_failure_of_many
from jaxcrimes.assertion._processes import worst_of_all_processes
from jaxcrimes.assertion._wrapper import is_wrapped, with_runtime_assertions

_PASSED, _FIXABLE, _NO_FIX = range(3)


def run_with_fixes(
    fn: Callable[..., Any], state: Any, *args: Any, max_attempts: int = 10, **kwargs: Any
) -> Any:
    """Call ``fn(state, *args, **kwargs)``, repairing `state` until every assertion passes.

    After a run with failures, the fix of each failed assertion is applied to `state` in program
    order. Call this outside `jit`, and do not donate `state`: a fix needs it after the run.
    Processes that share an array all run again when one of them must.

    Args:
        fn: A function that calls `runtime_assert`. It may be jitted, and it may already be
            wrapped by `with_runtime_assertions`, which is how to choose a policy.
        state: The first argument of `fn`, and what the fixes repair.
        max_attempts: The most times to run `fn`.

    Returns:
        The result of the first run with no failure. To keep the repaired state, return it
        from `fn`.

    Raises:
        Exception: A failed assertion's own exception, when it has no fix or when it still
            fails on the last attempt. A note on the exception says which.
    """
    if isinstance(max_attempts, bool) or not isinstance(max_attempts, int) or max_attempts < 1:
        raise ValueError(f"max_attempts must be a whole number of 1 or more, not {max_attempts!r}.")
    checked = with_runtime_assertions(fn)
    for attempt in itertools.count(1):
        result, assertions = checked(state, *args, **kwargs)
        if is_wrapped(fn) or _holds_assertions(result):
            result, assertions = result[0], (*assertions, *result[1])
        failures = [assertion for assertion in assertions if assertion.failed()]
        hopeless = [failure for failure in failures if failure.fix_fn is None]
        own = _NO_FIX if hopeless else _FIXABLE if failures else _PASSED
        # An assertion on a process's own data may fail there alone, and all must run again.
        outcome = worst_of_all_processes(own, (state, args, kwargs, result, assertions))
        if outcome == _PASSED:
            return result
        if hopeless:
            raise _exception_with_note(
                hopeless[0], "run_with_fixes stopped: this assertion has no fix_fn."
            )
        if outcome == _NO_FIX or (attempt == max_attempts and not failures):
            raise AssertionError(
                "run_with_fixes stopped: an assertion failed on another process's own data, and "
                "could not be fixed. That process has the message."
            )
        if attempt == max_attempts:
            raise _exception_with_note(
                failures[0],
                f"run_with_fixes gave up: the assertion still fails on attempt {attempt} of "
                f"{max_attempts}. {_advice(failures[0])}",
            )
        for failure in failures:
            state = failure.fix(state)


def _advice(failure: RuntimeAssertion[Any, Any]) -> str:
    if fix_sees_one_failure_of_many(failure):
        return (
            "Each fix was given one failure of the loop or batch. To give it the largest "
            "of every need, pass fix_args=Largest(need), with Largest from "
            "jaxcrimes.assertion. Or raise max_attempts."
        )
    return "Raise max_attempts, or check that the fix removes the cause."


def _holds_assertions(result: object) -> bool:
    """Whether this came from a wrapper hidden behind a lambda or a partial."""
    if not (isinstance(result, tuple) and len(result) == 2 and isinstance(result[1], tuple)):
        return False
    return bool(result[1]) and all(isinstance(item, RuntimeAssertion) for item in result[1])


def _exception_with_note(failure: RuntimeAssertion[Any, Any], note: str) -> Exception:
    error = failure.exception
    error.add_note(note)
    return error

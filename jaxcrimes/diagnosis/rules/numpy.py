"""Crime 7: a traced value is handed to NumPy, or to a library that is built on it."""

from __future__ import annotations

import ast

import numpy as np

from jaxcrimes.diagnosis.demands import (
    NO_VALUE,
    indexed_numpy_array,
    is_asked_by_numpy,
)
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.state.changes import HOST_GENERATORS

_FIXES = {
    "numpy": "Use `jax.numpy` for everything that touches a traced value. It has the same names.",
    "scipy": "Use its counterpart in `jax.scipy`, or write it with `jax.numpy`.",
}
_ELSEWHERE = "Return the value, and make this call outside the traced function."


@rule("numpy-array", on=Failure)
def numpy_array(failure: Failure) -> Mistake | None:
    if (subscript := indexed_numpy_array(failure)) is None:
        return None
    array = quote(subscript.value)
    if isinstance(subscript.ctx, ast.Store):
        message = (
            f"{array} is a NumPy array, which holds real numbers only, and this one is traced."
        )
        fix = "Build it with `jax.numpy`, and update it with `.at[index].set(value)`."
    else:
        message = f"{array} is a NumPy array, and its index {quote(subscript.slice)} {NO_VALUE}."
        fix = "Make the table a JAX array with `jnp.asarray`, which accepts a traced index."
    return on_failing_line(failure, message, fix, offer_static=False)


@rule("numpy-function", on=Failure)
def numpy_function(failure: Failure) -> Mistake | None:
    if not is_asked_by_numpy(failure) or indexed_numpy_array(failure):
        return None
    if failure.call is None:
        message = f"NumPy computes this at once, but {failure.traced_name()} {NO_VALUE}."
        return on_failing_line(failure, message, _FIXES["numpy"], offer_static=False)
    how = "is NumPy, which" if failure.library == "numpy" else "hands its input to NumPy, which"
    value = failure.traced_name(otherwise="its input")
    message = f"{quote(failure.call.func)} {how} computes at once, but {value} {NO_VALUE}."
    fix = _FIXES.get(failure.library) or _FIXES.get(failure.inside_library, _ELSEWHERE)
    function = failure.scope.value_of(failure.call.func)
    if isinstance(function, np.ufunc) and not hasattr(np, function.__name__):
        fix = _FIXES["scipy"]
    if isinstance(getattr(function, "__self__", None), HOST_GENERATORS):
        fix = "Use `jax.random`, with a key that is passed in."
    return on_failing_line(failure, message, fix, offer_static=False)

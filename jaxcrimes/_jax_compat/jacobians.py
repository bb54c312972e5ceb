"""Hear the size and the mode of each Jacobian that JAX builds."""

from __future__ import annotations

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

import jax

from jaxcrimes._jax_compat.capabilities import capability, private, require
from jaxcrimes._jax_compat.tracebacks import Patch

_UNRAVELLERS = {True: "_jacfwd_unravel", False: "_jacrev_unravel"}


@capability("jacobians", "`profile` does not find a Jacobian that is built in the wrong mode.")
def JACOBIANS() -> Any:
    api = private("api")
    for name in _UNRAVELLERS.values():
        parameters = list(inspect.signature(getattr(api, name)).parameters)
        require(parameters[2:] == ["arr"], "hands each block of a Jacobian to this function")
    require(callable(api._std_basis), "begins a Jacobian with this function")
    return api


def hearing_jacobians(hear: Callable[[bool, int, int], None]) -> contextlib.ExitStack:
    """`hear` gets whether it is forward mode, its passes, and those that the other mode needs.

    It is called for each block of a Jacobian, with the totals so far.
    """
    other_passes = 0

    def begin(original: Callable[..., Any], *args: Any) -> Any:
        nonlocal other_passes
        other_passes = 0
        return original(*args)

    def add(is_forward: bool, original: Callable[..., Any], *args: Any) -> Any:
        nonlocal other_passes
        block: jax.Array = args[-1]
        passes = block.shape[-1 if is_forward else 0]
        # A size may be symbolic, in a function that is being exported.
        if isinstance(block.size, int) and block.size:
            other_passes += block.size // passes
            hear(is_forward, passes, other_passes)
        return original(*args)

    wrappers: dict[str, Any] = {
        name: functools.partial(add, mode) for mode, name in _UNRAVELLERS.items()
    }
    undo = contextlib.ExitStack()
    if api := JACOBIANS.get():
        for name, wrapper in {"_std_basis": begin, **wrappers}.items():
            wrap: Any = functools.partial(functools.partial, wrapper)
            undo.enter_context(Patch(api, name, wrap).applied())
    return undo

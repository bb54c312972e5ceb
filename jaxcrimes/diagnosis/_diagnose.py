from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from jaxcrimes.diagnosis._investigation import Investigation
from jaxcrimes.records import Finding


def diagnose(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[Finding]:
    """Call `fn` once under `jax.jit`, and return its crimes, loud and silent.

    Arrays and Python numbers are traced, and other arguments are passed as they are. A function
    that is jitted already is called as it is, with its own static arguments.

    The call is real: its side effects happen, and can leave a tracer in the state that they change.
    An exception that is no JAX crime is raised.

    Returns:
        The findings, the likeliest cause first. An empty list if there are none.
    """
    from jaxcrimes._jax_compat.observing import bypassing_caches

    if not callable(fn):
        raise TypeError(
            f"diagnose needs a function, not {type(fn).__name__}. "
            "Write diagnose(f, x), not diagnose(f(x))."
        )
    is_jitted = hasattr(fn, "lower")
    investigation = Investigation(deep=True)
    try:
        with bypassing_caches(), investigation:
            if is_jitted:
                fn(*args, **kwargs)
            else:
                held_args, held_kwargs = jax.tree.map(_hold, (args, kwargs))
                _jitted(fn)(*held_args, **held_kwargs)
    except Exception:
        if not any(finding.exception for finding in investigation.findings):
            raise
    return investigation.findings


@jax.tree_util.register_static
class _Held:
    """Carries a leaf that is no array through `jax.jit`."""

    def __init__(self, value: Any) -> None:
        self.value = value


def _hold(leaf: Any) -> Any:
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf if leaf.dtype.kind in "biufcV" else _Held(leaf)
    return leaf if isinstance(leaf, jax.Array | int | float | complex) else _Held(leaf)


def _jitted(fn: Callable[..., Any]) -> Callable[..., Any]:
    def is_held(leaf: Any) -> bool:
        return isinstance(leaf, _Held)

    def release(leaf: Any) -> Any:
        return leaf.value if is_held(leaf) else leaf

    @functools.wraps(fn, updated=())
    def call(*args: Any, **kwargs: Any) -> Any:
        args, kwargs = jax.tree.map(release, (args, kwargs), is_leaf=is_held)
        return [
            leaf for leaf in jax.tree.leaves(fn(*args, **kwargs)) if isinstance(leaf, jax.Array)
        ]

    return jax.jit(call)

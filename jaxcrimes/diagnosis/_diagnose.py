"""Diagnoses one call of one function."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.observing import bypassing_caches
from jaxcrimes.diagnosis._investigation import Investigation
from jaxcrimes.diagnosis.observers.keys import Keys
from jaxcrimes.records import Diagnosis, Finding


def diagnose(fn: Callable[..., Any], /, *args: Any, **kwargs: Any) -> list[Finding]:
    """Call `fn` once under `jax.jit`, and return its crimes, loud and silent.

    Arrays and Python numbers are traced, and other arguments are passed as they are. A function
    that is jitted already is called as it is, with its own static arguments.

    The call is real: its side effects happen, and can leave a tracer in the state that they change.
    An exception that is no JAX crime is raised. A rule that could not run gives a `RuntimeWarning`.

    Returns:
        The findings, the likeliest cause first. An empty list if there are none.
    """
    if not callable(fn):
        raise TypeError(
            f"diagnose needs a function, not {type(fn).__name__}. "
            "Write diagnose(f, x), not diagnose(f(x))."
        )
    diagnosis = examine_call(fn, args, kwargs)
    for failed in diagnosis.failed_rules:
        warnings.warn(failed.apology, RuntimeWarning, stacklevel=2)
    return list(diagnosis.findings)


def examine_call(
    fn: Callable[..., Any],
    args: Sequence[Any],
    kwargs: Mapping[str, Any] | None = None,
    honour_ignores: bool = True,
) -> Diagnosis:
    """As `diagnose`, with the rules that could not run left to the caller."""
    if not hasattr(fn, "lower"):
        fn, (args, kwargs) = _jitted(fn), jax.tree.map(_hold, (args, kwargs))
    investigation = Investigation(deep=True, honour_ignores=honour_ignores)
    assert investigation.watch
    try:
        with bypassing_caches(), investigation:
            investigation.watch.call(fn, args, kwargs or {})
    except Exception:
        if not any(finding.exception for finding in investigation.findings):
            raise
    return investigation.diagnosis


def examine_keys(fn: Callable[..., Any], args: Sequence[Any]) -> Diagnosis:
    """Whether a call would use a key twice. Its trace shows that, so nothing is compiled."""
    investigation = Investigation(deep=True, honour_ignores=False, observers=[Keys])
    assert investigation.watch
    with investigation:
        investigation.watch.trace(functools.partial(_jitted(fn), *args))
    return investigation.diagnosis


@jax.tree_util.register_static
class _Held:
    """Carries a leaf that is no array through `jax.jit`."""

    def __init__(self, value: object) -> None:
        self.value = value


def _hold(leaf: object) -> object:
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf if leaf.dtype.kind in "biufcV" else _Held(leaf)
    return leaf if isinstance(leaf, jax.Array | int | float | complex) else _Held(leaf)


def _jitted(fn: Callable[..., Any]) -> Callable[..., Any]:
    def is_held(leaf: object) -> bool:
        return isinstance(leaf, _Held)

    def release(leaf: object) -> object:
        return leaf.value if isinstance(leaf, _Held) else leaf

    @functools.wraps(fn, updated=())
    def call(*args: Any, **kwargs: Any) -> list[jax.Array]:
        args, kwargs = jax.tree.map(release, (args, kwargs), is_leaf=is_held)
        return [
            leaf for leaf in jax.tree.leaves(fn(*args, **kwargs)) if isinstance(leaf, jax.Array)
        ]

    return jax.jit(call)

"""Questions about a jaxpr at every depth, answered once for each."""

from __future__ import annotations

import weakref
from typing import Any

from jaxcrimes._jax_compat.jaxprs import jaxprs_in, opened
from jaxcrimes._jax_compat.observing import is_backward

BACKWARD = "the way back of a gradient"
INDEXING = frozenset(
    {"gather", "dynamic_slice", "dynamic_update_slice", "scatter"}
    | {f"scatter{joint}{kind}" for joint in "-_" for kind in ("add", "sub", "mul", "min", "max")}
)
KEY_USES = frozenset({"random_bits", "random_split", "random_gamma"})
_contents: weakref.WeakKeyDictionary[Any, frozenset[str]] = weakref.WeakKeyDictionary()


def contents(jaxpr: Any) -> frozenset[str]:
    """The names of its primitives, and `BACKWARD` if it computes a gradient."""
    body = opened(jaxpr)
    if body not in _contents:
        _contents[body] = frozenset().union(*map(equation_contents, body.eqns))
    return _contents[body]


def equation_contents(equation: Any) -> frozenset[str]:
    own = {equation.primitive.name, *([BACKWARD] if is_backward(equation) else [])}
    return frozenset(own).union(*map(contents, jaxprs_in(equation.params)))


def is_worth_examining(jaxpr: Any) -> bool:
    return not contents(jaxpr).isdisjoint(INDEXING | KEY_USES | {BACKWARD})

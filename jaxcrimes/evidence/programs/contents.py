"""Questions about a jaxpr at every depth, answered once for each."""

from __future__ import annotations

import weakref
from typing import cast

from jax.core import ShapedArray
from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import is_backward

BACKWARD = "the way back of a gradient"
INDEXING = frozenset(
    {"gather", "dynamic_slice", "dynamic_update_slice", "scatter"}
    | {f"scatter{joint}{kind}" for joint in "-_" for kind in ("add", "sub", "mul", "min", "max")}
)
KEY_USES = frozenset({"random_bits", "random_split", "random_gamma"})
_contents: weakref.WeakKeyDictionary[AnyJaxpr, frozenset[str]] = weakref.WeakKeyDictionary()


def type_of(atom: Var | Literal) -> ShapedArray:
    return cast(ShapedArray, atom.aval)


def contents(jaxpr: AnyJaxpr) -> frozenset[str]:
    """The names of its primitives, and `BACKWARD` if it computes a gradient."""
    body = opened(jaxpr)
    if body not in _contents:
        _contents[body] = frozenset().union(*map(equation_contents, body.eqns))
    return _contents[body]


def equation_contents(equation: JaxprEqn) -> frozenset[str]:
    own = {equation.primitive.name, *([BACKWARD] if is_backward(equation) else [])}
    return frozenset(own).union(*map(contents, jaxprs_in(equation.params)))

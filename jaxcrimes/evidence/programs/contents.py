"""Questions about a jaxpr at every depth, answered once for each."""

from __future__ import annotations

import weakref
from typing import Any, cast

import jax
import jax.numpy as jnp
from jax.core import ShapedArray
from jax.extend.core import Literal, Var

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes._jax_compat.observing import is_backward
from jaxcrimes.evidence.programs.interpreter import equations_in

BACKWARD = "the way back of a gradient"
INDEXING = frozenset(
    {"gather", "dynamic_slice", "dynamic_update_slice", "scatter"}
    | {f"scatter{joint}{kind}" for joint in "-_" for kind in ("add", "sub", "mul", "min", "max")}
)
KEY_USES = frozenset({"random_bits", "random_split", "random_gamma"})
_contents: weakref.WeakKeyDictionary[AnyJaxpr, frozenset[str]] = weakref.WeakKeyDictionary()


def type_of(atom: Var | Literal) -> ShapedArray:
    return cast(ShapedArray, atom.aval)


def holds_numbers(array: Any) -> bool:
    """Whether NumPy can hold it, which it cannot for keys."""
    return not jax.dtypes.issubdtype(jnp.result_type(array), jax.dtypes.extended)


def contents(jaxpr: AnyJaxpr) -> frozenset[str]:
    """The names of its primitives, and `BACKWARD` if it computes a gradient."""
    body = opened(jaxpr)
    if body not in _contents:
        equations = list(equations_in(body))
        names = {equation.primitive.name for equation in equations}
        _contents[body] = frozenset(names | {BACKWARD for e in equations if is_backward(e)})
    return _contents[body]

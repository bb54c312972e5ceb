"""The calls of `pure_callback` and `io_callback` in traced programs."""

from __future__ import annotations

import gc
from collections.abc import Iterable
from dataclasses import dataclass

from jax.core import ShapedArray
from jax.extend.core import JaxprEqn
from jax.interpreters import partial_eval

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, opened
from jaxcrimes.evidence.code.stacks import own_stack
from jaxcrimes.evidence.programs.contents import contents
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.source import Span

PURE, IO = "pure_callback", "io_callback"


@dataclass(frozen=True)
class Callback:
    """`results` are as JAX expects them, which is with the batch if a `vmap` hands it on whole."""

    span: Span
    name: str
    results: tuple[ShapedArray, ...]
    is_ordered: bool
    vmap_method: str | None


def traced_callbacks() -> list[Callback]:
    """Those of every program that JAX still holds.

    A callback fails while a compiled program runs, and the error does not say which one it was.
    """
    return _callbacks(each for each in gc.get_objects() if type(each) is JaxprEqn)


def dropped_callbacks(jaxpr: AnyJaxpr) -> list[Callback]:
    """Those that JAX removes before compiling, because none of the program's results needs them."""
    if PURE not in contents(jaxpr):
        return []
    body = opened(jaxpr)
    needed, _ = partial_eval.dce_jaxpr(body, [True] * len(body.outvars))
    kept = {each.span for each in _callbacks(equations_in(needed))}
    return [each for each in _callbacks(equations_in(body)) if each.span not in kept]


def _callbacks(equations: Iterable[JaxprEqn]) -> list[Callback]:
    return [
        Callback(
            span,
            each.primitive.name,
            tuple(each.params["result_avals"]),
            each.params.get("ordered", False),
            each.params.get("vmap_method"),
        )
        for each in equations
        if each.primitive.name in (PURE, IO)
        for span in own_stack(each)[:1]
    ]

"""The calls of `pure_callback` and `io_callback` in traced programs."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from dataclasses import dataclass

from jax.core import ShapedArray
from jax.extend.core import JaxprEqn
from jax.interpreters import partial_eval

from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes.evidence.code.stacks import Stack, joined, own_stack
from jaxcrimes.evidence.programs.contents import contents
from jaxcrimes.source import Span

PURE, IO = "pure_callback", "io_callback"


@dataclass(frozen=True)
class Callback:
    """`results` are as JAX expects them, which is with the batch if a `vmap` hands it on whole."""

    stack: Stack
    name: str
    results: tuple[ShapedArray, ...]
    is_ordered: bool = False
    vmap_method: str | None = None
    has_derivative_rule: bool = False

    @property
    def span(self) -> Span:
        return self.stack[0]


def traced_callbacks() -> list[Callback]:
    """Those of every program that JAX still holds.

    A callback fails while a compiled program runs, and the error does not say which one it was.
    """
    equations = (each for each in gc.get_objects() if type(each) is JaxprEqn)
    calls = (each for each in equations if each.primitive.name in (PURE, IO))
    return [_callback(each, stack) for each in calls if (stack := own_stack(each))]


def dropped_callbacks(jaxpr: AnyJaxpr) -> list[Callback]:
    """Those that JAX removes before compiling, because none of the program's results needs them."""
    if PURE not in contents(jaxpr):
        return []
    body = opened(jaxpr)
    needed, _ = partial_eval.dce_jaxpr(body, [True] * len(body.outvars))
    kept = {each.span for each in _callbacks_in(needed)}
    return [each for each in _callbacks_in(body) if each.span not in kept]


def _callbacks_in(jaxpr: AnyJaxpr, outer: Stack = (), has_rule: bool = False) -> Iterator[Callback]:
    for each in opened(jaxpr).eqns:
        bodies, name = list(jaxprs_in(each.params)), each.primitive.name
        stack = joined(own_stack(each), outer) if bodies or name in (PURE, IO) else ()
        if stack and not bodies:
            yield _callback(each, stack, has_rule)
        for body in bodies:
            yield from _callbacks_in(body, stack, has_rule or name.startswith("custom_"))


def _callback(equation: JaxprEqn, stack: Stack, has_rule: bool = False) -> Callback:
    params = equation.params
    options = params.get("ordered", False), params.get("vmap_method"), has_rule
    return Callback(stack, equation.primitive.name, tuple(params["result_avals"]), *options)

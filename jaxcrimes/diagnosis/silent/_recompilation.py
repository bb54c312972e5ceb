"""Crime 13: most of the calls on one line are compiled anew."""

from __future__ import annotations

import ast
import sys
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import jax

from jaxcrimes._jax_compat.jaxprs import input_types
from jaxcrimes._jax_compat.observing import undecorated
from jaxcrimes.diagnosis._syntax import Scope
from jaxcrimes.diagnosis.silent._stacks import live_stack
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, calling_user_frame, enclosing_nodes, frame_span

# A few buckets of padded lengths are the cure, not the crime.
_TOO_MANY = 6
# A helper with a scan in it is often called a handful of times, and little is lost.
_TOO_MANY_BARE_LOOPS = 10
_MOST_SHAPES_KEPT = 50


@dataclass
class _Site:
    span: Span
    is_bare_loop: bool
    compilations: int = 0
    new_functions: int = 0
    reuses: int = 0
    last_function: Any = None
    shapes: dict[tuple[tuple[int, ...], ...], None] = field(default_factory=dict)


class CompilationCount:
    def __init__(self) -> None:
        self._sites: dict[Span, _Site] = {}
        self._seen: weakref.WeakSet[Any] = weakref.WeakSet()

    def note_cold(self, function: Any, jaxpr: Any, was_traced: bool) -> None:
        """`was_traced` says that the user's own code was traced for this call."""
        if jaxpr in self._seen or not (was_traced or _is_jitted_by_the_user(function)):
            return self.note_warm(function)
        self._seen.add(jaxpr)
        if not (stack := live_stack()):
            return None
        is_bare_loop = getattr(function, "__name__", "") in ("scan", "while", "cond")
        site = self._sites.setdefault(stack[0], _Site(stack[0], is_bare_loop))
        site.compilations += 1
        site.new_functions += site.last_function is not None and site.last_function is not function
        site.last_function = function
        if len(site.shapes) < _MOST_SHAPES_KEPT:
            site.shapes[tuple(getattr(kind, "shape", ()) for kind in input_types(jaxpr))] = None
        return None

    def note_warm(self, function: Any) -> None:
        for site in self._sites.values():
            site.reuses += site.last_function is function

    def findings(self) -> Iterator[Finding]:
        for site in self._sites.values():
            limit = _TOO_MANY_BARE_LOOPS if site.is_bare_loop else _TOO_MANY
            if site.compilations >= max(limit, site.reuses):
                cause, fix = _cause_and_fix(site)
                calls = site.compilations + site.reuses
                message = f"This line compiled {site.compilations} times in {calls} calls: {cause}."
                yield Finding.at(site.span, "recompilation", message, fix)


def _is_jitted_by_the_user(function: Any) -> bool:
    """As in `jax.jit(jnp.mean)`. Most of `jax.numpy` is jitted too, under its own name."""
    if (frame := calling_user_frame()) is None:
        return False
    call = next(iter(enclosing_nodes(frame_span(frame))), None)
    callee = Scope(frame).value_of(call.func) if isinstance(call, ast.Call) else None
    if not isinstance(callee, jax.stages.Wrapped) or undecorated(callee) is not function:
        return False
    home = sys.modules.get(getattr(function, "__module__", ""))
    return not any(callee is value for value in getattr(home, "__dict__", {}).values())


def _cause_and_fix(site: _Site) -> tuple[str, str]:
    if len(site.shapes) > site.compilations / 2 or len(site.shapes) == _MOST_SHAPES_KEPT:
        first, second = list(site.shapes)[:2]
        changes = (
            f", from {a} to {b} and on" for a, b in zip(first, second, strict=False) if a != b
        )
        return (
            f"its arguments keep changing shape{next(changes, '')}",
            "Pad the input to one length, or to a few, and mask the padding.",
        )
    if site.is_bare_loop:
        return (
            "its body is a new function each time",
            "Put `jax.jit` on the function around it, or define the body once.",
        )
    if site.new_functions:
        return (
            "it jits a new function each time",
            "Call `jax.jit` once, outside the loop, and pass what changes as an argument.",
        )
    return (
        "a static argument has a new value each time",
        "Take that argument out of `static_argnums`, or pass it as an array, so that it is traced.",
    )

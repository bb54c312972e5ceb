"""Notices when something that existed before a call is changed during it, and says what."""

from __future__ import annotations

import ast
import functools
import random
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import numpy as np

from jaxcrimes.diagnosis._state import Contents, contents_of, holds_tracer, join_path, reachable
from jaxcrimes.diagnosis._syntax import FUNCTIONS, called_name
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, enclosing_nodes

HOST_GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)
RETURN_IT = (
    "Take what the function needs as arguments and return what it produces. "
    "Let the caller keep any history."
)


class StateSnapshot:
    """Objects made after the snapshot, such as a function's own lists, are never in it."""

    def __init__(self, roots: Mapping[str, Any], names: frozenset[str]) -> None:
        held = ((path, thing, contents_of(thing)) for path, thing in reachable(roots, names))
        self._watched = [
            (path, thing, contents)
            for path, thing, contents in held
            if _can_change(thing, contents)
        ]

        self._at_first = list(self._watched)

    def is_as_it_began(self) -> bool:
        return all(contents_of(thing).same_as(first) for _, thing, first in self._at_first)

    def change_made_by(self, span: Span, excuse_caches: bool) -> Finding | None:
        """The first change since the last call, blamed on `span`."""
        finding = None
        for position, (path, thing, before) in enumerate(self._watched):
            after = contents_of(thing)
            if after.same_as(before):
                continue
            self._watched[position] = path, thing, after
            steps = after.changed_from(before)
            if steps and all(isinstance(after.entries[step], ModuleType) for step in steps):
                continue  # An import gave a package one more submodule.
            if isinstance(thing, HOST_GENERATORS):
                finding = finding or host_randomness(span)
                continue
            leaks = any(holds_tracer(after.entries[step]) for step in steps)
            if excuse_caches and not leaks and _fills_cache(span, thing, before, steps):
                continue
            is_variable = steps and not steps[0].startswith("[")
            name = join_path(path, steps[0]) if is_variable else path
            finding = finding or _finding(span, name or "a global variable", leaks)
        return finding


def host_randomness(span: Span) -> Finding:
    return Finding.at(
        span,
        "side-effects",
        "This draws random numbers in Python, once, while JAX traces. They become constants, so "
        "every later call, loop step and batch element gets the same ones.",
        "Use `jax.random`, with a key that is passed in and split for each use.",
    )


def _can_change(thing: Any, contents: Contents) -> bool:
    if isinstance(thing, tuple | frozenset):
        return False
    is_library_function = callable(thing) and not getattr(thing, "__dict__", True)
    return bool(contents.entries) or contents.state is not None or not is_library_function


def _fills_cache(span: Span, thing: Any, before: Contents, steps: list[str]) -> bool:
    """A memo gains an entry that it lacked, after looking to see whether it has it."""
    if (
        not steps
        or isinstance(thing, list)
        or any(before.entries.get(s) is not None for s in steps)
    ):
        return False
    if isinstance(getattr(type(thing), steps[0][1:], None), functools.cached_property):
        return True
    if not isinstance(thing, dict) and steps[0].startswith("["):
        return False
    for node in enclosing_nodes(span):
        if isinstance(node, ast.If | ast.Try) or called_name(node) == "setdefault":
            return True
        if isinstance(node, FUNCTIONS):
            body = node.body if isinstance(node.body, list) else []
            guards = (s for s in body if isinstance(s, ast.If | ast.Try) and s.lineno < span.line)
            return any(isinstance(part, ast.Return) for s in guards for part in ast.walk(s))
    return False


def _finding(span: Span, name: str, leaks: bool) -> Finding:
    name = name.replace(".__class__", "").replace(".__wrapped__", "").replace(".__self__", "")
    if leaks:
        message = (
            f"This stores a tracer in `{name}`, which outlives the call. A tracer is a placeholder "
            "that means nothing once tracing ends: using it later raises `UnexpectedTracerError`."
        )
    else:
        message = (
            f"This changes `{name}`, which outlives the call. Under `jax.jit` the line runs once, "
            "while JAX traces, and never on later calls."
        )
    statement = next((n for n in enclosing_nodes(span) if isinstance(n, ast.stmt)), None)
    if isinstance(statement, ast.Assign | ast.AugAssign):
        span = Span.of_node(span.file, statement)
    return Finding.at(span, "side-effects", message, RETURN_IT)

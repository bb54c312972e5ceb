"""Notices when something that existed before a call is changed during it, and says what."""

from __future__ import annotations

import ast
import functools
import random
from collections.abc import Mapping
from dataclasses import dataclass
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from jaxcrimes._jax_compat.observing import Mode
from jaxcrimes.evidence.code.scope import is_users, method_name
from jaxcrimes.evidence.state.objects import (
    Contents,
    contents_of,
    filled_cache,
    holds_tracer,
    join_path,
    reachable,
)
from jaxcrimes.source import Function, Span, enclosing_nodes

HOST_GENERATORS = (np.random.RandomState, np.random.Generator, random.Random)


@dataclass(frozen=True)
class StateChange:
    """The instruction at `span` changed something that outlives the call.

    `name` is what a sentence calls it. `mode` is the transformation that it happened
    under, or None where every change counts.
    """

    span: Span
    name: str
    stores_tracer: bool = False
    is_generator: bool = False
    mode: Mode | None = None


@dataclass(frozen=True)
class FileWrite:
    span: Span


class StateSnapshot:
    """Objects made after the snapshot, such as a function's own lists, are never in it."""

    def __init__(self, roots: Mapping[str, Any], names: frozenset[str]) -> None:
        held = [(path, thing, contents_of(thing)) for path, thing in reachable(roots, names)]
        self.held = [(thing, contents) for _, thing, contents in held]
        self._watched = [
            (path, thing, contents)
            for path, thing, contents in held
            if _can_change(thing, contents)
        ]

        self._at_first = list(self._watched)

    def is_as_it_began(self) -> bool:
        return all(contents_of(thing).same_as(first) for _, thing, first in self._at_first)

    def change_made_by(self, span: Span, excuse_caches: bool) -> StateChange | None:
        """The first change since the last call, blamed on `span`."""
        change = None
        for position, (path, thing, before) in enumerate(self._watched):
            after = contents_of(thing)
            if after.same_as(before):
                continue
            self._watched[position] = path, thing, after
            steps = after.changed_from(before)
            if steps and all(isinstance(after.entries[step], ModuleType) for step in steps):
                continue  # An import gave a package one more submodule.
            if isinstance(thing, HOST_GENERATORS):
                change = change or StateChange(span, f"`{path}`", is_generator=True)
                continue
            leaks = any(holds_tracer(after.entries[step]) for step in steps)
            if excuse_caches and not leaks and _fills_cache(span, thing, before, steps):
                continue
            if cache := leaks and filled_cache(thing, steps[0]):
                change = change or StateChange(*cache, stores_tracer=True)
            is_variable = steps and not steps[0].startswith("[")
            name = join_path(path, steps[0]) if is_variable else path
            change = change or _change(span, name or "a global variable", leaks)
        return change


def _can_change(thing: Any, contents: Contents) -> bool:
    if isinstance(thing, tuple | frozenset):
        return False
    # These are compared after every instruction, and most of them are JAX's own.
    if isinstance(thing, FunctionType):
        return is_users(thing)
    is_opaque = not contents.entries and contents.state is None
    return not (is_opaque and type(thing).__module__.startswith(("jax.", "jaxlib.", "inspect")))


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
        if isinstance(node, ast.If | ast.Try) or method_name(node) == "setdefault":
            return True
        if isinstance(node, Function):
            body = node.body if isinstance(node.body, list) else []
            guards = (s for s in body if isinstance(s, ast.If | ast.Try) and s.lineno < span.line)
            return any(isinstance(part, ast.Return) for s in guards for part in ast.walk(s))
    return False


def _change(span: Span, name: str, leaks: bool) -> StateChange:
    name = name.replace(".__class__", "").replace(".__wrapped__", "").replace(".__self__", "")
    statement = next((n for n in enclosing_nodes(span) if isinstance(n, ast.stmt)), None)
    if isinstance(statement, ast.Assign | ast.AugAssign):
        span = Span.of_node(span.file, statement)
    return StateChange(span, f"`{name}`", stores_tracer=leaks)

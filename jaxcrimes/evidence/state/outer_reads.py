"""Remembers the outer state that a trace compiled in, and notices when it has changed."""

from __future__ import annotations

import ast
import functools
import inspect
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from types import FrameType, ModuleType
from typing import Any

import jax
import numpy as np

from jaxcrimes.evidence.code.scope import STATIC_FACTS, Scope, is_users, root_name
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.source import UNKNOWN, Span, enclosing_nodes

_MOST_ITEMS = 32
_MOST_SAMPLED = 256


@dataclass
class Read:
    """Outer state that traced code read. `look` gives its value now."""

    span: Span
    node: ast.expr
    look: Callable[[], Any]
    seen: Any
    is_reported: bool = False


@dataclass(frozen=True)
class StaleRead:
    """A program ran again after a value that it was traced with had changed.

    `values` holds the old and the new one, if they are short enough to show.
    """

    span: Span
    node: ast.expr
    values: tuple[str, str] | None
    called_from: Stack


def read_at(
    frame: FrameType, span: Span, outer: dict[str, Any], cells: dict[str, Any]
) -> Read | None:
    """`span` loads a name. `outer` and `cells` hold the variables that outlive the trace."""
    node = _longest_lookup(span, Scope.of(frame))
    name = root_name(node) if node else None
    if node is None or name is None:
        return None
    code = frame.f_code
    variable: Callable[[], Any]
    if name not in (*code.co_varnames, *code.co_cellvars, *code.co_freevars):
        variable = functools.partial(frame.f_globals.get, name, UNKNOWN)
    elif name in cells and name in code.co_freevars:
        variable = functools.partial(getattr, cells[name], "cell_contents")
    elif any(
        (value := Scope.of(frame).value_of(ast.Name(name))) is held for held in outer.values()
    ):
        variable = functools.partial(lambda same: same, value)
    else:
        return None

    def look() -> Any:
        return _summary(Scope({name: variable()}).value_of(node))

    root = variable()
    is_library = isinstance(root, ModuleType) and not is_users(root)
    return None if is_library or look() is None else Read(span, node, look, look())


def _longest_lookup(span: Span, scope: Scope) -> ast.expr | None:
    """From `config` out to `config.rates["fast"]`, as far as no code has to run."""
    longest = None
    for node in enclosing_nodes(span):
        continues = longest is None or getattr(node, "value", None) is longest
        if not continues or not isinstance(node, ast.Name | ast.Attribute | ast.Subscript):
            break
        if not isinstance(node.ctx, ast.Load):
            return None
        is_constant = not isinstance(node, ast.Subscript) or isinstance(node.slice, ast.Constant)
        value = scope.value_of(node)
        is_method = inspect.isroutine(value) and not _is_array(longest, scope)
        if is_method or (
            isinstance(node, ast.Subscript)
            and not is_constant
            and isinstance(scope.value_of(node.value), dict)
        ):
            return None  # A method or a computed key may read any part of the object, or none.
        if (
            isinstance(node, ast.Attribute)
            and node.attr in STATIC_FACTS
            and _is_array(longest, scope)
        ):
            return None
        if value is UNKNOWN or not is_constant or inspect.isroutine(value):
            break
        longest = node
    return longest


def _is_array(node: ast.expr | None, scope: Scope) -> bool:
    return isinstance(scope.value_of(node), jax.Array | np.ndarray)


@dataclass(frozen=True)
class _SameArray:
    """JAX arrays never change, so one is compared by identity, without waiting for its values."""

    array: jax.Array

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _SameArray) and other.array is self.array


def _summary(value: Any, depth: int = 0) -> Any:
    """Something to compare later, or None for what is not plain data."""
    if isinstance(value, jax.core.Tracer):
        return None
    if isinstance(value, jax.Array):
        return _SameArray(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return value.shape, value.flat[:: max(value.size // _MOST_SAMPLED, 1)].tobytes()
    if isinstance(value, int | float | str | np.generic):
        return str(value)
    if isinstance(value, dict | list | tuple) and depth < 3:
        items = list(value.values() if isinstance(value, dict) else value)
        return len(items), [_summary(item, depth + 1) for item in items[:_MOST_ITEMS]]
    return None


def stale_reads(reads: Sequence[Read]) -> Iterator[StaleRead]:
    """Called when the program that was traced with these reads has run again."""
    for read in reads:
        if read.is_reported or (now := read.look()) is None or now == read.seen:
            continue
        read.is_reported = True
        if not _equal_arrays(now, read.seen):
            values = (read.seen, now) if type(now) is type(read.seen) is str else None
            yield StaleRead(
                Span.of_node(read.span.file, read.node), read.node, values, live_stack()
            )


def _equal_arrays(one: Any, other: Any) -> bool:
    if not (isinstance(one, _SameArray) and isinstance(other, _SameArray)):
        return False
    is_key = jax.dtypes.issubdtype(one.array.dtype, jax.dtypes.extended)
    return not is_key and np.array_equal(one.array, other.array)

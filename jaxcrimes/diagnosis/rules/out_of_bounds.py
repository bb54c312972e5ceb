"""Crime 11: an index that the user wrote lies outside its array."""

from __future__ import annotations

import ast

import jax
import numpy as np

from jaxcrimes.diagnosis.observers.indexing import Overrun, indexing_at, says_what_happens
from jaxcrimes.diagnosis.observers.nans.search import NanCause
from jaxcrimes.diagnosis.observers.updates import ArrayUpdate
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import (
    calls_reached,
    definitions,
    is_in_branch,
    statement_path,
    uses,
)
from jaxcrimes.source import Origin, Span, calling_user_frame

_MASKING = ("where", "select", "nan_to_num")


@rule("index-past-the-end", on=Overrun)
def index_past_the_end(overrun: Overrun) -> Mistake | None:
    span, syntax = overrun.span, overrun.syntax
    if _is_padding(overrun) or is_in_branch(span) or _is_masked(overrun):
        return None
    if syntax.is_embedding:
        outcome = "the nearest row is read in its place"
        return _in_library(span, syntax.node, overrun.index, overrun.size, outcome)
    if syntax.is_write:
        outcome = "the update is dropped"
    elif syntax.index is syntax.node:
        outcome = "the result is filled with NaN or a huge integer"
    else:
        outcome = "the nearest element is read in its place"
    return Mistake(
        span,
        f"{quote(syntax.node)} uses index {overrun.index} on an axis of size {overrun.size}. "
        f"JAX raises nothing: {outcome}.",
        "Correct the index. If going past the end is intended, say what should happen, as in "
        '`x.at[index].get(mode="fill", fill_value=0)`.',
    )


@rule("id-past-the-end", on=NanCause)
def id_past_the_end(cause: NanCause) -> Mistake | None:
    """A library's lookup, such as an embedding's, fills what lies outside with NaN."""
    step = cause.nan
    if step is None or step.operation != "gather":
        return None
    span, (index, size) = step.stack[0], step.operands
    node = next(iter(statement_path(span)), None)
    if not isinstance(node, ast.Call) or indexing_at(span) or says_what_happens(node):
        return None
    return _in_library(span, node, int(index), int(size), "it gives NaN, which reaches a result")


def _in_library(span: Span, call: ast.AST, index: int, size: int, outcome: str) -> Mistake:
    return Mistake(
        span,
        f"{quote(call)} looks up id {index} in a table of {size}, whose ids run from 0 to "
        f"{size - 1}. JAX raises nothing: {outcome}.",
        f"Give the table at least {index + 1} entries, or correct the ids."
        if index >= 0
        else "Replace such ids by a real one before the call, and mask what they give.",
    )


def _is_padding(overrun: Overrun) -> bool:
    """Padding made by `size=`, or by a sentinel for a write, points past the end on purpose."""
    scope = Scope.at(overrun.span)
    return any(
        (isinstance(node, ast.keyword) and node.arg == "fill_value")
        or (overrun.syntax.is_write and scope.api_name(node) == "where")
        for node in definitions(overrun.syntax.index, overrun.span)
    )


def _is_masked(overrun: Overrun) -> bool:
    span = overrun.span
    for name, call in calls_reached(span, hops=2):
        if name in _MASKING or any(keyword.arg == "where" for keyword in call.keywords):
            return True
    factors = [
        factor
        for path in uses(span, hops=2)
        for node in path[1:]
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Mult | ast.BitAnd)
        for factor in (node.left, node.right)
        if factor not in path
    ]
    if any(isinstance(part, ast.Compare) for f in factors for part in definitions(f, span)):
        return True
    frame = calling_user_frame()
    if frame and (frame.f_code.co_filename, frame.f_lineno) == (span.file, span.line):
        # The read ran on its own, so what will become of it is told by the other factor.
        values = (Scope.of(frame).value_of(part) for f in factors for part in ast.walk(f))
        return any(map(_is_mask, values))
    return bool(factors) and not overrun.reaches_result()


def _is_mask(value: object) -> bool:
    if not isinstance(value, jax.Array | np.ndarray):
        return False
    if value.dtype == bool or isinstance(value, jax.core.Tracer):
        return value.dtype == bool
    return value.dtype.kind in "iuf" and set(np.unique(np.asarray(value))) == {0, 1}


@rule("negative-sentinel", on=ArrayUpdate)
def negative_sentinel(update: ArrayUpdate) -> Mistake | None:
    span = update.span
    match statement_path(span)[:1]:
        case [ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(attr="at"), index))) as call]:
            scope = Scope.at(span)
            options = {keyword.arg: scope.value_of(keyword.value) for keyword in call.keywords}
        case _:
            return None
    if options.get("mode") != "drop" or "wrap_negative_indices" in options:
        return None
    for node in definitions(index, span):
        if isinstance(node, ast.Call) and scope.api_name(node) == "where":
            choices = map(scope.value_of, node.args[1:])
            if any(type(choice) is int and choice == -1 for choice in choices):
                return Mistake(
                    span,
                    '`mode="drop"` drops an index that lies past the end, but -1 counts from the '
                    "end: every update that is sent there lands on the last element.",
                    "Send the unwanted updates to `len(x)`, or pass `wrap_negative_indices=False`.",
                    (Origin(span.file, node.lineno, "-1 is chosen here"),),
                    may_be_meant=True,
                )
    return None

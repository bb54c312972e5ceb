"""Crime 11: an index that the user wrote lies outside its array."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.indexing import Overrun, indexing_at, says_what_happens
from jaxcrimes.diagnosis.observers.nans.search import NanCause
from jaxcrimes.diagnosis.observers.updates import ArrayUpdate
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.ingredients import expression_at, ingredients
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import (
    is_in_branch,
    statement_path,
)
from jaxcrimes.source import Span


@rule("index-past-the-end", on=Overrun)
def index_past_the_end(overrun: Overrun) -> Mistake | None:
    span, syntax = overrun.stack[0], overrun.syntax
    if _is_padding(overrun):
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
    if overrun.syntax.index is overrun.syntax.node:
        return False
    for made in ingredients(expression_at(overrun.syntax.index, overrun.stack), steps=2):
        is_filled = any(word.arg == "fill_value" for word in getattr(made.node, "keywords", ()))
        if is_filled or (overrun.syntax.is_write and made.scope.api_name(made.node) == "where"):
            return True
    return overrun.syntax.is_write and any(map(is_in_branch, overrun.stack))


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
    for made in ingredients(expression_at(index, update.stack), steps=2):
        if isinstance(node := made.node, ast.Call) and made.scope.api_name(node) == "where":
            choices = (made.beside(choice).made().value for choice in node.args[1:])
            if any(type(choice) is int and choice == -1 for choice in choices):
                return Mistake(
                    span,
                    '`mode="drop"` drops an index that lies past the end, but -1 counts from the '
                    "end: every update that is sent there lands on the last element.",
                    "Send the unwanted updates to `len(x)`, or pass `wrap_negative_indices=False`.",
                    (made.origin("-1 is chosen here"),),
                    may_be_meant=True,
                )
    return None

"""Where the new state that a call returns goes."""

from __future__ import annotations

import ast
from dataclasses import dataclass

from jaxcrimes.evidence.code.syntax import loop_around
from jaxcrimes.evidence.code.uses import Keys, is_run_by, uses_of
from jaxcrimes.source import (
    Span,
    enclosing_scopes,
    own_nodes,
)


@dataclass(frozen=True)
class Dropped:
    """Nothing reads it. `name` is the variable that it was put in, if any."""

    name: str = ""


def fate(span: Span, keys: Keys) -> Dropped | Keys | None:
    """Dropped; or its keys in what the function returns; or None if it is used in another way."""
    uses, loop = uses_of((span,), keys), loop_around(span)
    name = next((use.variable for use in uses if use.variable and not use.callers), "")
    if loop and name:  # What is read only after the loop is the last pass's alone.
        uses = [use for use in uses if is_run_by(loop, use) or use.operand not in _own(span)]
    if not all(use.is_handed_on and not isinstance(use.node, ast.Yield) for use in uses):
        return None
    returned = (u for u in uses if isinstance(u.node, ast.Return | ast.Lambda) and not u.callers)
    return next((use.keys for use in returned), Dropped(name))


def _own(span: Span) -> set[ast.AST]:
    return set(own_nodes(enclosing_scopes(span)[0]))

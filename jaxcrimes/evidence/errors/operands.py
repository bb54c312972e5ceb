"""The values that a failing expression works on, each with the user's code for it."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from jaxcrimes.evidence.code.arguments import Argument, Leaf, UserCall
from jaxcrimes.evidence.code.expressions import Expression, frames_of
from jaxcrimes.evidence.code.scope import STATIC_FACTS
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN


def failing_expression(failure: Failure) -> Expression | None:
    node = failure.expression
    if not isinstance(node, ast.expr):
        return None
    return Expression(node, failure.span.file, frames_of(failure.error))


def operands(failure: Failure) -> list[Argument]:
    """A call's arguments, then every other value that the expression names."""
    call, whole = UserCall.of(failure), failing_expression(failure)
    given = [each for each in call.arguments if each.value is not UNKNOWN] if call else []
    seen = {id(each.value) for each in given}
    named = (Argument("", None, each, each.value) for each in (_lookups(whole) if whole else ()))
    return given + [each for each in named if id(each.value) not in seen]


def leaves_on_line(failure: Failure) -> list[Leaf]:
    return [leaf for each in operands(failure) for leaf in each.leaves]


def _lookups(code: Expression) -> Iterator[Expression]:
    node = code.node
    is_lookup = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
    is_part = getattr(node, "attr", "") in STATIC_FACTS or callable(code.value)
    if is_lookup and code.value is not UNKNOWN and not is_part:
        yield code
        return
    for child in ast.iter_child_nodes(node):
        part = child.value if isinstance(child, ast.keyword) else child
        if isinstance(part, ast.expr):
            yield from _lookups(code.beside(part))

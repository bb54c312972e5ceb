"""Crime 9: a column of shape (n, 1) meets a vector of shape (n,)."""

from __future__ import annotations

import ast
import re
from typing import Any

from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.diagnosis._syntax import quote
from jaxcrimes.diagnosis.silent._flow import definitions, statement_path, uses
from jaxcrimes.diagnosis.silent._stacks import live_frames, live_stack
from jaxcrimes.records import Finding, Origin
from jaxcrimes.shape_tracker import JaxShapeTracker
from jaxcrimes.source import Span, is_user_file, source_line

_MATCHING = ("subtract", "equal", "not_equal")
_OPERATIONS = (*_MATCHING, "add", "multiply", "true_divide", "less", "greater")
_ADDS_AXIS = re.compile(
    r"\[[^\]]*(None|newaxis)|expand_dims|reshape\(.*,\s*1\)|atleast_2d|ogrid|ix_\(|sparse=True"
)


def accidental_broadcast(
    operation: str, left: Any, right: Any, tracker: JaxShapeTracker
) -> Finding | None:
    if operation not in _OPERATIONS:
        return None
    shapes = [tuple(getattr(operand, "shape", ())) for operand in (left, right)]
    vector = min(shapes, key=len)
    if len(vector) != 1 or vector[0] < 2 or (*vector, 1) not in shapes:
        return None
    stack = live_stack()
    if not stack or not _is_the_users_operation() or not (path := statement_path(stack[0])):
        return None
    column_is_left = shapes[0] != vector
    origins = tracker.origins(left if column_is_left else right, axis=1)
    operand = _operand(path[0], column_is_left)
    made = [source_line(origin.file, origin.line) for origin in origins[:1]]
    passed_as_column = any((o.file, o.line) == (s.file, s.line) for o in origins[:1] for s in stack)
    if passed_as_column and _ADDS_AXIS.search(origins[0].note):
        return None
    if _is_on_purpose(operation, operand, stack[0], made, len(origins)):
        return None
    size, column = vector[0], quote(operand) if operand is not path[0] else "One operand"
    return Finding.at(
        stack[0],
        "silent-broadcast",
        f"{column} has shape ({size}, 1) and the other operand has shape ({size},). They broadcast "
        f"to ({size}, {size}), which pairs every element with every other.",
        "Drop the extra axis with `[:, 0]` or `.squeeze(-1)`. If you want all pairs, say so by "
        "writing `[None, :]` on the vector.",
        origins=tuple(Origin(origin.file, origin.line, origin.note) for origin in origins),
    )


def _is_the_users_operation() -> bool:
    """Or a loss's, which matches predictions with targets on the user's behalf."""
    for code, _ in live_frames():
        if is_user_file(code.co_filename):
            return True
        file = code.co_filename.replace("\\", "/")
        if code.co_name.startswith("trace_to_jaxpr"):
            return False
        if not (is_jax_file(code.co_filename) or "/jaxcrimes/" in file or "/optax/losses/" in file):
            return False
    return False


def _operand(node: ast.AST, is_left: bool) -> ast.AST:
    if isinstance(node, ast.BinOp):
        return node.left if is_left else node.right
    if isinstance(node, ast.Compare):
        return node.left if is_left else node.comparators[0]
    return node


def _is_on_purpose(
    operation: str, column: ast.AST, span: Span, made: list[str], history: int
) -> bool:
    written = ast.unparse(column)
    if _ADDS_AXIS.search(written) or written.endswith(".T"):
        return True
    later = " ".join(ast.unparse(path[-1]) for path in uses(span, hops=2) if path)
    is_averaged = operation in _MATCHING and "mean" in later
    defined = " ".join(map(ast.unparse, definitions(column, span)))
    if any("keepdims" in text for text in (written, *made)):
        return operation not in _MATCHING
    if any(_ADDS_AXIS.search(line) for line in made):
        # A model's input is often made a column that way, and its output inherits the axis.
        is_the_column_itself = history == 1 or _ADDS_AXIS.search(defined)
        return bool(is_the_column_itself) or not is_averaged
    # Where its history is unknown, as for a NumPy array, only the look of a loss convicts it.
    return bool(_ADDS_AXIS.search(defined)) or not (made or is_averaged or "sum" in later)

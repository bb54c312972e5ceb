"""What the syntax tells of a NaN once it has left JAX, where no operation on it is heard."""

from __future__ import annotations

import ast

from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.syntax import statement_path, uses
from jaxcrimes.source import Span, bound_names, enclosing_nodes, syntax_tree

_HOST_LIBRARIES = ("numpy", "matplotlib", "pandas", "scipy")
_TESTS = ("isnan", "isfinite", "isna", "notna")
_CLEANING = ("masked_invalid", "dropna", "fillna")
_SUMMARIES = ("any", "all", "sum", "mean", "count_nonzero", "print")
_REACTIONS = (ast.Assign, ast.AugAssign, ast.Continue, ast.Return)


def goes_to_numpy(span: Span) -> bool:
    """NumPy reads an array's memory directly, so that only the code shows it."""
    scope = Scope.at(span)
    for path in uses(span, hops=1):
        if any(scope.library_of(node) in _HOST_LIBRARIES for node in path[1:]):
            return True
        if path and len(bound_names(path[-1])) > 1:  # Another of the results may be the one used.
            return False
    return False


def is_handled_in_python(file: str, was_shown: bool) -> bool:
    """Whether the file deals with NaNs in a way that following arrays would not notice.

    A NaN that was not shown but converted may come back into JAX, and be dealt with there.
    """
    for node in ast.walk(syntax_tree(file) or ast.Module([], [])):
        if not isinstance(node, ast.Call):
            continue
        span = Span.of_node(file, node)
        scope = Scope.at(span)
        name = scope.api_name(node)
        is_unheard = not was_shown or scope.library_of(node) != "jax"
        if name.startswith("nan") or name in _CLEANING:
            if is_unheard:
                return True
        elif name in _TESTS and (_decides(span) or (is_unheard and _is_mask(span, scope))):
            return True
    return False


def _decides(test: Span) -> bool:
    """Whether Python takes another way for a NaN, and does more there than complain."""
    for node in enclosing_nodes(test):
        if isinstance(node, ast.IfExp | ast.ListComp | ast.GeneratorExp | ast.While):
            return True
        if isinstance(node, ast.stmt):
            parts = list(ast.walk(node)) if isinstance(node, ast.If) else []
            reacts = any(isinstance(part, _REACTIONS) for part in parts)
            reacts = reacts or any(Scope.at(test).api_name(part) == "append" for part in parts)
            return reacts and not any(isinstance(part, ast.Raise) for part in parts)
    return False


def _is_mask(test: Span, scope: Scope) -> bool:
    """As against a count or a check, by which someone looks for the bug."""
    for node in statement_path(test)[1:]:
        if isinstance(node, ast.Subscript | ast.Assign | ast.Return):
            return True
        if name := scope.api_name(node):
            return name not in _SUMMARIES
    return False

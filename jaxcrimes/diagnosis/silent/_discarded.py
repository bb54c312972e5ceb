"""Crime 5 without an error: the updated array is thrown away."""

from __future__ import annotations

import ast
import functools

from jaxcrimes.diagnosis._syntax import quote
from jaxcrimes.diagnosis.silent._flow import statement_path
from jaxcrimes.records import Finding
from jaxcrimes.source import Span


@functools.lru_cache(maxsize=1024)
def discarded_update(span: Span) -> Finding | None:
    """`span` is where an update has just run."""
    path = statement_path(span)
    if not path or any(isinstance(node, ast.Lambda) for node in path):
        return None
    match path[-1]:
        case ast.Expr(ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), method))):
            update = f"`.at[...].{method}`"
        case ast.Expr(ast.Call(ast.Attribute(array, "sort"), args=[])) if path[0] is path[-2]:
            update = "Unlike NumPy's, `.sort()`"
        case _:
            return None
    return Finding.at(
        Span.of_node(span.file, path[-1]),
        "mutation",
        f"{update} returns a new array, and this line throws it away. "
        f"{quote(array)} stays as it was.",
        "Assign the result to a name, and use that from here on.",
    )

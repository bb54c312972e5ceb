"""Crime 5 without an error: the result of `.at[...].set(...)` is thrown away."""

from __future__ import annotations

import ast
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from jaxcrimes.diagnosis._syntax import quote
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, enclosing_nodes, frame_span, is_user_file


def silent_crimes(function: Callable[..., Any], *args: Any) -> list[Finding]:
    """Call the function, and find the discarded updates on the lines that it runs."""
    spans: dict[Span, None] = {}

    def trace(frame: FrameType, event: str, argument: Any) -> Any:
        if not is_user_file(frame.f_code.co_filename):
            return None
        spans[frame_span(frame)] = None
        return trace

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        function(*args)
    finally:
        sys.settrace(previous)
    return [finding for span in spans if (finding := discarded_update(span))]


def discarded_update(span: Span) -> Finding | None:
    statement = next((n for n in enclosing_nodes(span) if isinstance(n, ast.stmt)), None)
    match statement:
        case ast.Expr(ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), method))):
            return Finding.at(
                Span.of_node(span.file, statement),
                "mutation",
                f"`.at[...].{method}` returns a new array, and this line throws it away. "
                f"{quote(array)} stays as it was.",
                "Assign the result to a name, and use that from here on.",
            )
    return None

"""An expression in the user's source, and what the traceback's frames still tell about it."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from types import FrameType
from typing import Any

from jaxcrimes.shape_tracker.explaining._failed_call import Keys
from jaxcrimes.shape_tracker.recording import PRIMITIVE_OF, called_name, unaliased
from jaxcrimes.source import (
    UNKNOWN,
    Binding,
    Function,
    Span,
    bindings_of,
    bound_names,
    enclosing_scopes,
    evaluate,
    function_syntax,
    is_user_file,
    variables_of,
)

# The user's frames in the traceback, outermost first, each with what it was executing.
Stack = list[tuple[FrameType, Span]]


@dataclass(frozen=True)
class Place:
    """An expression, and what is sought in its value: the array at `keys`, and one of its axes.

    `axis` counts from the end. `caller` is the call through which its function was entered.
    """

    stack: Stack
    file: str
    node: ast.expr
    keys: Keys
    rank: int
    axis: int | None
    caller: Place | None = None

    def to(self, node: ast.expr, *keys: int | str) -> Place:
        """Another expression nearby, which holds this one's value at `keys`."""
        return replace(self, node=node, keys=(*keys, *self.keys))

    @property
    def span(self) -> Span:
        return Span.of_node(self.file, self.node)

    @property
    def operation(self) -> str | None:
        name = called_name(self.node, lambda callee: unaliased(callee, self.file))
        return "neg" if isinstance(self.node, ast.UnaryOp) else PRIMITIVE_OF.get(name or "", name)

    def value(self, even_if_rebound: bool = False) -> Any:
        """What the expression gave, if the frames still hold that; otherwise `UNKNOWN`."""
        scope = enclosing_scopes(self.span)[0]
        frames = [(frame, now) for frame, now in self.stack if now.file == self.file]
        running = [(frame, now) for frame, now in frames if enclosing_scopes(now)[0] is scope]
        if not frames:
            return evaluate(self.node, {})
        if self.caller or not running:
            return evaluate(
                self.node, frames[-1][0].f_globals | dict.fromkeys(bound_names(scope), UNKNOWN)
            )
        frame, now = running[-1]
        names = {part.id for part in ast.walk(self.node) if isinstance(part, ast.Name)}
        rebound = {name for name in names if reaching(name, self.span) != reaching(name, now)}
        hidden = dict.fromkeys(() if even_if_rebound else rebound, UNKNOWN)
        return evaluate(self.node, variables_of(frame).new_child(hidden))

    def function(self) -> tuple[str, Function] | None:
        """The file and definition of the user's function that this names, or that it jits."""
        if isinstance(self.node, ast.Call) and self.operation == "jit" and self.node.args:
            return self.to(self.node.args[0]).function()
        found = function_syntax(self.value())
        return found if found and is_user_file(found[0]) else None


def reaching(name: str, span: Span) -> Binding | None:
    """The last binding above a place. `+=` keeps a shape, so it does not count."""

    def is_above(binding: Binding) -> bool:
        whole = binding.statement if isinstance(binding.statement, ast.Assign) else binding.target
        end = getattr(whole, "end_lineno", 0), getattr(whole, "end_col_offset", 0)
        return end <= (span.line, span.column or 0)

    found = [b for b in bindings_of(name, span) if not isinstance(b.statement, ast.AugAssign)]
    return next(reversed([*filter(is_above, found)] or found), None)


def element_at(node: ast.expr | None, keys: Keys) -> ast.expr | None:
    """The part of a tuple, list or dict display, or of a record's construction, at these keys."""
    for key in keys:
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts) if type(key) is int:
                node = next(iter(parts[key:]), None)
            case ast.Dict(keys=names, values=parts):
                node = dict(zip((evaluate(n, {}) for n in names), parts, strict=True)).get(key)
            case ast.Call(keywords=keywords):
                node = next((item.value for item in keywords if item.arg == key), None)
            case ast.ListComp(elt=part) | ast.GeneratorExp(elt=part) | ast.DictComp(value=part):
                node = part
            case _:
                return None
    return node

"""Crime 13: most of the calls on one line are compiled anew."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.compilations import MOST_SHAPES_KEPT, CompilingLine
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.scope import Scope, contains
from jaxcrimes.evidence.code.syntax import loop_around, statement_path
from jaxcrimes.source import Origin, Span, bindings_of, defined_as, enclosing_scopes

# A few buckets of padded lengths are the cure, not the crime.
_TOO_MANY = 6
# A helper with a scan in it is often called a handful of times, and little is lost.
_TOO_MANY_BARE_LOOPS = 10


@rule("changing-shapes", on=CompilingLine)
def changing_shapes(line: CompilingLine) -> Mistake | None:
    if not _shapes_change(line):
        return None
    pairs = zip(*list(line.shapes)[:2], strict=False) if len(line.shapes) > 1 else ()
    change = next((f", from {a} to {b} and on" for a, b in pairs if a != b), "")
    fix = "Pad the input to one length, or to a few, and mask the padding."
    return _mistake(line, f"its arguments keep changing shape{change}", fix)


@rule("new-loop-body", on=CompilingLine)
def new_loop_body(line: CompilingLine) -> Mistake | None:
    fix = "Put `jax.jit` on the function around it, or define the body once."
    if _shapes_change(line) or not line.is_bare_loop:
        return None
    return _mistake(line, "its body is a new function each time", fix)


@rule("new-jitted-function", on=CompilingLine)
def new_jitted_function(line: CompilingLine) -> Mistake | None:
    made = _made_before_every_call(line.span)
    is_new = line.new_functions or (line.reuses is None and made)
    if _shapes_change(line) or line.is_bare_loop or not is_new:
        return None
    function = getattr(enclosing_scopes(line.span)[0], "name", None)
    if made and function and not loop_around(line.span):
        cause = f"each call of `{function}` makes a new jitted function, with an empty cache"
        fix = f"Define and jit it once, outside `{function}`, with all that it reads as arguments."
    else:
        cause = "it jits a new function each time"
        fix = "Call `jax.jit` once, keep what it returns, and pass what changes as an argument."
    origins = [Origin(line.span.file, at, "the new function is made here") for at in made]
    return _mistake(line, cause, fix, *(o for o in origins if o.line != line.span.line))


@rule("changing-static-value", on=CompilingLine)
def changing_static_value(line: CompilingLine) -> Mistake | None:
    if line.reuses is None or _shapes_change(line) or line.is_bare_loop or line.new_functions:
        return None
    return _mistake(
        line,
        "the function and the shapes stay the same, so something static has a new value each time",
        "Take that argument out of `static_argnums`, or pass it as an array, so that it is traced.",
    )


def _shapes_change(line: CompilingLine) -> bool:
    return len(line.shapes) > line.compilations / 2 or len(line.shapes) >= MOST_SHAPES_KEPT


def _mistake(line: CompilingLine, cause: str, fix: str, *origins: Origin) -> Mistake | None:
    limit = _TOO_MANY_BARE_LOOPS if line.is_bare_loop else _TOO_MANY
    if line.compilations < max(limit, line.reuses or 0):
        return None
    calls = line.compilations + (line.reuses or 0)
    message = f"This line compiled {line.compilations} times in {calls} calls: {cause}."
    return Mistake(line.span, message, fix, origins, may_be_meant=True)


def _made_before_every_call(span: Span) -> list[int]:
    """The line that jits the called function, if it runs as often as the call does."""
    call = next(iter(statement_path(span)), None)
    makers: list[ast.AST] = [call.func] if isinstance(call, ast.Call) else []
    if isinstance(callee := getattr(call, "func", None), ast.Name):
        repeated = loop_around(span) or enclosing_scopes(span)[0]
        found = [] if isinstance(repeated, ast.Module) else bindings_of(callee.id, span)
        makers = [binding.statement for binding in found if contains(repeated, binding.target)]
    scope = Scope.at(span)
    parts = (part for maker in makers for part in getattr(maker, "decorator_list", [maker]))
    nodes = (node for part in parts for node in ast.walk(part) if isinstance(node, ast.expr))
    return [n.lineno for n in nodes if defined_as(scope.value_of(n)) == ("jax", "jit")][:1]

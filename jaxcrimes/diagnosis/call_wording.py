"""What the rules about calls have in common: words for values, tables, and placing the blame."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Callable, Iterable, Sequence

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, derivatives
from jaxcrimes.diagnosis.rule import Mistake, Rule
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Origin, Span, defined_as, text_of

Located = Span | Expression | Wrapper | None
_CONTAINERS: dict[type, str] = {
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    set: "a set",
    range: "a range",
}


def blame(
    failure: Failure,
    at: Located,
    message: str,
    fix: str,
    origins: Iterable[Origin | None] = (),
    comparison: tuple[str, ...] = (),
) -> Mistake:
    """A mistake `at` that code, with the failing line as its last origin; or on that line."""
    span = span_of(at) or failure.span
    failing = Origin(failure.span.file, failure.span.line, "JAX raised the error here")
    places: dict[tuple[str, int], Origin] = {}
    for origin in filter(None, (*origins, failing)):
        places.setdefault((origin.file, origin.line), origin)
    places.pop((span.file, span.line), None)
    return Mistake(span, message, fix, tuple(places.values()), comparison=comparison)


def table_rule(
    id: str, rows: dict[Message, tuple[str, str]], at: Callable[[Failure], Located] = lambda _: None
) -> Rule[Failure]:
    """A rule for errors whose message tells all. A row gives what is wrong, and the fix.

    Both may name a field of the message's record, as in `{name}`. `at` finds the code to
    blame, where that is not the failing line.
    """

    def judge(failure: Failure) -> Mistake | None:
        for message in filter(failure.says, rows):
            said = failure.read(message) if isinstance(message, ParsedMessage) else None
            what, fix = (text.format(**said._asdict() if said else {}) for text in rows[message])
            return blame(failure, at(failure), what, fix)
        return None

    return Rule(id, Failure, judge)


def unpacking(failure: Failure) -> tuple[list[ast.expr], Expression] | None:
    """The targets and the value, if what failed is the unpacking in `a, b = value`."""
    match failure.statement:
        case ast.Assign([ast.Tuple(targets)], value) if "UNPACK" in failure.instruction:
            return targets, failure.code(value)
    return None


def call_that_gave(code: Expression) -> UserCall | None:
    """The call whose whole result the value is, and not a part of that result."""
    made = code
    path: Path = ()
    for _ in code.history()[1:]:
        made, path = made.sources(path)[0]
    return UserCall.at(made) if isinstance(made.node, ast.Call) and not path else None


def value_for_function(failure: Failure) -> tuple[str, str] | None:
    """What is wrong, and the fix, if a transformation was given a value and not a function."""
    if not (failure.says(derivatives.NOT_A_FUNCTION) and failure.call and failure.refused_wrapper):
        return None
    name, given = failure.refused_wrapper[0].name, failure.code(failure.call.args[0])
    is_computed = isinstance(given.made().node, ast.Call | ast.BinOp | ast.UnaryOp)
    what = "a result that is already computed" if is_computed else "not one"
    return (
        f"`{name}` takes a function, but `{given.text}` is {what}.",
        f"Pass the function itself, and give the arguments to what `{name}` returns: "
        f"`{text_of(failure.call.func)}(f)(x)`. A `lambda` makes a function of an expression.",
    )


def returned_at(function: Callee) -> Span | None:
    """What a function returns, or its `def` if it does not return in exactly one place."""
    return function.result.span if function.result else function.definition


def span_of(place: Located) -> Span | None:
    return place.span if isinstance(place, Expression | Wrapper) else place


def pointer(place: Located, note: str) -> Origin | None:
    span = span_of(place)
    return Origin(span.file, span.line, note) if span else None


def kind_of(value: object) -> str:
    """What follows "is", as in "`mode` is the string "train"."."""
    if value is UNKNOWN:
        return "a value"
    if value is None:
        return "None"
    if isinstance(value, str):
        return f'the string "{value[:30]}"'.replace("`", "'")
    if type(value) in (int, float, bool, complex):
        return f"the Python {type(value).__name__} {value}"
    if isinstance(value, np.ndarray) and value.dtype.kind in "OUSM":
        items = {"O": "Python objects", "M": "dates"}.get(value.dtype.kind, "strings")
        return f"a NumPy array of {items}"
    if isinstance(value, jax.Array | np.ndarray | np.generic):
        return f"an array of shape {tuple(value.shape)} and dtype {value.dtype}"
    if isinstance(value, type):
        return f"the class `{value.__name__}`"
    if callable(value) and (defined_as(type(value))[0] in ("builtins", "functools", "jax")):
        return "a function"
    return _CONTAINERS.get(type(value), f"an object of the class `{type(value).__name__}`")


def as_code(value: object) -> str:
    return repr(value).replace("'", '"')


def listing(names: Iterable[str]) -> str:
    """ "`a`, `b` and `c`"."""
    *first, last = [f"`{name}`" for name in names] or ["none"]
    return f"{', '.join(first)} and {last}" if first else last


def counted(count: int, thing: str) -> str:
    return f"{count} {thing}{'s' * (count != 1)}"


def display_of(expression: Expression | None) -> list[Expression] | None:
    """The items, if the expression is or was assigned a plain tuple or list display."""
    made = expression.made() if expression else None
    if made is None or not isinstance(made.node, ast.Tuple | ast.List):
        return None
    is_plain = not any(isinstance(part, ast.Starred) for part in made.node.elts)
    return [made.beside(part) for part in made.node.elts] if is_plain else None


def table(rows: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Rows with their cells in aligned columns."""
    widths = [max(map(len, column)) for column in itertools.zip_longest(*rows, fillvalue="")]
    return tuple("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)

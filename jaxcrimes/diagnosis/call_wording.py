"""What the rules about calls have in common: words for values, tables, and placing the blame."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterable, Sequence

import jax
import numpy as np

from jaxcrimes.diagnosis.rule import Mistake
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.wrappers import Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Origin, Span, defined_as

Place = Span | Expression | Wrapper | None
_CONTAINERS: dict[type, str] = {
    list: "a list",
    tuple: "a tuple",
    dict: "a dict",
    set: "a set",
    range: "a range",
}


def blame(
    failure: Failure,
    at: Place,
    message: str,
    fix: str,
    origins: Iterable[Origin | None] = (),
    comparison: tuple[str, ...] = (),
) -> Mistake:
    """A mistake at that place, or else on the failing line, which is otherwise the last origin."""
    span = span_of(at) or failure.span
    failing = Origin(failure.span.file, failure.span.line, "JAX raised the error here")
    places: dict[tuple[str, int], Origin] = {}
    for origin in filter(None, (*origins, failing)):
        places.setdefault((origin.file, origin.line), origin)
    places.pop((span.file, span.line), None)
    return Mistake(span, message, fix, tuple(places.values()), comparison=comparison)


def span_of(place: Place) -> Span | None:
    return place.span if isinstance(place, Expression | Wrapper) else place


def pointer(place: Place, note: str) -> Origin | None:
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

"""Sets the structures of two pytrees side by side, and says where they first differ."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from jax.tree_util import PyTreeDef

from jaxcrimes.diagnosis.call_wording import as_code, table
from jaxcrimes.evidence.code.classes import is_static_field
from jaxcrimes.evidence.code.containers import Path

LEAF, ABSENT = "one array", "nothing"
_MOST_ROWS = 12


@dataclass(frozen=True)
class Part:
    """What each of the two has at one path: `LEAF`, `ABSENT`, or words such as "a tuple of 2"."""

    path: Path
    text: str
    first: str
    second: str

    @property
    def differs(self) -> bool:
        return self.first != self.second


@dataclass(frozen=True)
class Comparison:
    parts: tuple[Part, ...]

    @classmethod
    def of(cls, first: PyTreeDef, second: PyTreeDef, is_prefix: bool = False) -> Comparison:
        """With `is_prefix`, a leaf of the first matches anything."""
        return cls(tuple(_parts(first, second, (), "", is_prefix)))

    @property
    def difference(self) -> Part | None:
        return next((part for part in self.parts if part.differs), None)

    def sentence(self, first: str, second: str, leaf: str = LEAF) -> str:
        if (part := self.difference) is None:
            return ""
        has = part.first.replace(LEAF, leaf)
        if not part.text:
            return f"{first[0].upper()}{first[1:]} is {has}, but {second} is {part.second}."
        return f"At `{part.text}`, {first} has {has}, but {second} has {part.second}."

    def rows(self, first: str, second: str, leaf: str = LEAF) -> tuple[str, ...]:
        """In a long one, the parts that differ come before those that agree."""
        kept = sorted(self.parts[1:], key=lambda part: not part.differs)[:_MOST_ROWS]
        rows = [
            (
                part.text or "(whole)",
                part.first.replace(LEAF, leaf),
                part.second,
                "<- differs" * part.differs,
            )
            for part in self.parts
            if part in kept or not part.path
        ]
        more = [(f"({len(self.parts) - len(rows)} more)",)] * (len(self.parts) > len(rows))
        return table([("", first, second), *rows, *more])


def _parts(
    first: PyTreeDef | None, second: PyTreeDef | None, path: Path, text: str, is_prefix: bool
) -> Iterator[Part]:
    words = _describe(first), _describe(second)
    if is_prefix and words[0] == LEAF and second is not None:
        words = LEAF, LEAF
    data = [tree.node_data() if tree is not None else None for tree in (first, second)]
    if not (data[0] and data[1] and data[0][0] is data[1][0]):
        yield Part(path, text, *words)
        return
    if words[0] == words[1] and not issubclass(data[0][0], dict):
        words = _with_static_data(words[0], data[0][1], data[1][1])
    yield Part(path, text, *words)
    left, right = _children(first), _children(second)  # type: ignore[arg-type]
    for key, step in left | right:
        below = left.get((key, step)), right.get((key, step))
        yield from _parts(*below, (*path, key), text + step, is_prefix)


def _with_static_data(words: str, first: Any, second: Any) -> tuple[str, str]:
    """Only plain values are compared, since `==` on anything else could run the user's code."""
    is_paired = type(first) is type(second) is tuple and len(first) == len(second)
    for one, other in zip(first, second, strict=True) if is_paired else [(first, second)]:
        plain = (str, int, float, bool, type(None))
        if type(one) in plain and type(other) in plain and one != other:
            return tuple(f"{words} with the static {as_code(each):.30}" for each in (one, other))  # type: ignore[return-value]
    return words, words


def _describe(tree: PyTreeDef | None) -> str:
    if tree is None:
        return ABSENT
    if (data := tree.node_data()) is None:
        return LEAF
    if data[0] is type(None):
        return "None"
    if data[0] in (tuple, list):
        return f"a {data[0].__name__} of {len(tree.children())}"
    return f"{'an' if data[0].__name__[0] in 'AEIO' else 'a'} {data[0].__name__}"


def _children(tree: PyTreeDef) -> dict[tuple[object, str], PyTreeDef]:
    """By their key, and the code that selects it."""
    kind, data = tree.node_data()  # type: ignore[misc]
    children = tree.children()
    fields = list(getattr(kind, "_fields", ()))
    declared = getattr(kind, "__dataclass_fields__", ())
    fields = fields or [name for name in declared if not is_static_field(kind, name)]
    keys: list[tuple[object, str]] = [(at, f"[{at}]") for at in range(len(children))]
    if kind is dict:
        keys = [(key, f"[{as_code(key)}]") for key in data]
    elif fields and len(fields) == len(children):
        keys = [(field, f".{field}") for field in fields]
    return dict(zip(keys, children, strict=True))

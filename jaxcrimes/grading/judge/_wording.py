"""Values and structures, written for a learner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np

from jaxcrimes.grading._messages import Skeleton
from jaxcrimes.grading._trees import Tree


def show(value: Tree) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {show(item)}" for key, item in value.items()) + "}"
    if isinstance(value, tuple | list):
        opening, closing = "()" if isinstance(value, tuple) else "[]"
        return opening + ", ".join(map(show, value)) + closing
    if value is None:
        return "None"
    array = np.asarray(value)
    text = np.array2string(
        array, separator=", ", threshold=24, formatter={"float_kind": lambda x: f"{x:.6g}"}
    )
    text = " ".join(text.split())
    return f"{text} (shape {array.shape})" if array.size > 24 else text


def table(rows: Iterable[tuple[str, Tree]]) -> str:
    """Indented rows, which renderers show as they are."""
    listed = list(rows)
    width = max(len(name) for name, _ in listed)
    return "\n".join(f"    {name:<{width}} = {show(value)}" for name, value in listed)


def describe(skeleton: Skeleton) -> str:
    kind, parts = skeleton.kind, [describe(child) for child in skeleton.children]
    if kind in ("none", "array"):
        return "`None`" if kind == "none" else "an array"
    if kind == "other":
        return f"a `{''.join(skeleton.names)}`"
    if kind == "dict":
        items = (f"{name!r}: {part}" for name, part in zip(skeleton.names, parts, strict=False))
        return "a dict {" + ", ".join(items) + "}"
    if len(parts) > 1 and all(child.kind == "array" for child in skeleton.children):
        return f"a {kind} of {len(parts)} arrays"
    return f"a {kind} of ({', '.join(parts)})"


def leaf_names(skeleton: Skeleton, name: str) -> Iterator[str]:
    if skeleton.kind == "array":
        yield name
    for position, child in enumerate(skeleton.children):
        key = skeleton.names[position] if skeleton.kind == "dict" else position
        yield from leaf_names(child, f"{name}[{key!r}]")

"""Values and structures, written for a learner."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from jaxcrimes.grading._trees import LEAF


def show(value: Any) -> str:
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


def table(rows: Iterable[tuple[str, Any]]) -> str:
    """Indented rows, which renderers show as they are."""
    listed = list(rows)
    width = max(len(name) for name, _ in listed)
    return "\n".join(f"    {name:<{width}} = {show(value)}" for name, value in listed)


def describe(skeleton: Any) -> str:
    if skeleton is None:
        return "`None`"
    if skeleton == LEAF:
        return "an array"
    ((kind, content),) = skeleton.items()
    if kind == "other":
        return f"a `{content}`"
    if kind == "dict":
        return "a dict {" + ", ".join(f"{k!r}: {describe(v)}" for k, v in content.items()) + "}"
    if len(content) > 1 and all(item == LEAF for item in content):
        return f"a {kind} of {len(content)} arrays"
    return f"a {kind} of ({', '.join(map(describe, content))})"


def leaf_names(skeleton: Any, name: str) -> Iterator[str]:
    if skeleton == LEAF:
        yield name
    elif skeleton is not None:
        ((kind, content),) = skeleton.items()
        for key, item in content.items() if kind == "dict" else enumerate(content):
            yield from leaf_names(item, f"{name}[{key!r}]")

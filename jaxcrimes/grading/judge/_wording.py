"""Arrays, written for a learner."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

import numpy as np

from jaxcrimes.grading._trees import Leaf

MOST_SHOWN = 24
_MOST_INPUT_ROWS = 10


def show(value: Leaf) -> str:
    array = np.asarray(value)
    text = np.array2string(
        array, separator=", ", threshold=MOST_SHOWN, formatter={"float_kind": lambda x: f"{x:.6g}"}
    )
    text = " ".join(text.split())
    return f"{text} (shape {array.shape})" if array.size > MOST_SHOWN else text


def table(rows: Iterable[tuple[str, Leaf]]) -> str:
    """Indented rows, which renderers show as they are."""
    listed = list(rows)
    width = max((len(name) for name, _ in listed), default=0)
    return "\n".join(f"    {name:<{width}} = {show(value)}" for name, value in listed)


def input_table(arrays: Mapping[str, Leaf], more: Iterable[tuple[str, Leaf]] = ()) -> str:
    """Of a large tree it leaves out the later arrays, and never an argument that is one array."""
    plainest = sorted(arrays, key=lambda name: "[" in name)[:_MOST_INPUT_ROWS]
    rows = table([*(row for row in arrays.items() if row[0] in plainest), *more])
    left_out = len(arrays) - len(plainest)
    return rows + f"\n    ({left_out} more arrays are not shown)" * bool(left_out)

"""What a rule finds wrong, and the words that rules share."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from jaxcrimes.shape_tracker._records import Origin
from jaxcrimes.shape_tracker._site import Argument
from jaxcrimes.shape_tracker._steps import Shape

# An operand, and its offending axis; None if its whole shape is wrong.
Suspect = tuple[Argument, int | None]


@dataclass
class Clash:
    """Shapes that an operation refused.

    `fits` says whether it would accept other shapes for the suspects, given in their order.
    `pointers` are the most suspect lines, where the syntax alone shows them.
    """

    message: str
    suspects: list[Suspect]
    fits: Callable[..., bool] | None = None
    suggestion: str | None = None
    primitive: str | None = None
    about_dtype: bool = False
    pointers: list[Origin] = field(default_factory=list)


def axes_differ(first: Suspect, second: Suspect) -> str:
    """As in: axis 1 of `z` has 64 and axis 0 of `weight` has 100."""
    return " and ".join(
        f"axis {axis} of {argument} has {argument.shape[axis or 0]}"
        for argument, axis in (first, second)
    )


def shapes_of(arguments: Sequence[Argument]) -> str:
    """As in: `a` has shape (3,) and `b` has shape (4,)."""
    parts = [f"{argument} has shape {argument.shape}" for argument in arguments]
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 2 else parts)


def count_axes(count: int) -> str:
    return {0: "no axes", 1: "1 axis"}.get(count, f"{count} axes")


def shapes_in(text: str) -> list[Shape]:
    """The shapes that an error message quotes, as in (3, 4) or float32[3,4]."""
    found = re.findall(r"\(((?:-?\d+,(?: ?-?\d+,?)*)?)\)|\[((?:-?\d+(?:, ?)?)*)\]", text)
    return [tuple(map(int, re.findall(r"-?\d+", one or other))) for one, other in found]


def broadcasts(*shapes: Shape) -> bool:
    return broadcast_conflict(*shapes) is None


def broadcast_conflict(*shapes: Shape) -> int | None:
    """The last axis, counted from the end, on which these shapes cannot be broadcast."""
    for axis in range(-1, -max(map(len, shapes), default=0) - 1, -1):
        if len({shape[axis] for shape in shapes if len(shape) >= -axis} - {1}) > 1:
            return axis
    return None

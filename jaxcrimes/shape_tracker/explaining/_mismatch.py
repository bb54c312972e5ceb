"""What a rule finds wrong, and the words that rules share."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from jaxcrimes.shape_tracker.explaining._failed_call import Input
from jaxcrimes.shape_tracker.recording import Shape
from jaxcrimes.shape_tracker.report import Change
from jaxcrimes.source import Origin

# An operand, and its offending axis; None if its whole shape is wrong.
Suspect = tuple[Input, int | None]


@dataclass
class Mismatch:
    """Shapes that an operation refused, as the rule with the id `rule` sees them.

    `fits` says whether it would accept other shapes for the suspects, given in their order, and
    `outcome` what it would then compute, given the one that changed and its new shape.
    `changes` are those that only the rule can know of.
    `pointers` are the most suspect lines, where the syntax alone shows them.
    `about_operands` is False if nothing ties the error to the arrays on the user's line.
    """

    rule: str
    message: str
    suspects: list[Suspect]
    fits: Callable[..., bool] | None = None
    outcome: Callable[[Input, Shape], str] | None = None
    changes: list[Change] = field(default_factory=list)
    primitive: str | None = None
    about_dtype: bool = False
    about_operands: bool = True
    pointers: list[Origin] = field(default_factory=list)


def axes_differ(first: Suspect, second: Suspect) -> str:
    """As in: axis 1 of `z` has 64 and axis 0 of `weight` has 100."""
    return " and ".join(
        f"axis {axis} of {argument} has {argument.shape[axis or 0]}"
        for argument, axis in (first, second)
    )


def shapes_of(arguments: Sequence[Input]) -> str:
    """As in: `a` has shape (3,) and `b` has shape (4,)."""
    return listed([f"{argument} has shape {argument.shape}" for argument in arguments])


def listed(parts: Sequence[str]) -> str:
    return " and ".join([", ".join(parts[:-1]), parts[-1]] if len(parts) > 2 else parts)


def count_axes(count: int) -> str:
    return {0: "no axes", 1: "1 axis"}.get(count, f"{count} axes")


def without_leading_ones(shape: Shape) -> Shape:
    return tuple(itertools.dropwhile(lambda size: size == 1, shape))


def broadcasts(*shapes: Shape) -> bool:
    return broadcast_conflict(*shapes) is None


def broadcast_conflict(*shapes: Shape) -> int | None:
    """The last axis, counted from the end, on which these shapes cannot be broadcast."""
    for axis in range(-1, -max(map(len, shapes), default=0) - 1, -1):
        if len({shape[axis] for shape in shapes if len(shape) >= -axis} - {1}) > 1:
            return axis
    return None

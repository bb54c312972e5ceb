"""Groups of a kata's cases, each of which earns its own points."""

from __future__ import annotations

import math
from dataclasses import dataclass

from jaxcrimes.course._toml import Table, is_amount, is_flag


@dataclass(frozen=True)
class CaseGroup:
    """A `[[groups]]` table of `kata.toml`. A hidden group's cases are those of `hidden.py`."""

    name: str
    points: float
    is_hidden: bool = False


def load_groups(kata: Table, points: float) -> tuple[CaseGroup, ...]:
    """`points` are the kata's, which its groups share out."""
    groups: dict[str, CaseGroup] = {}
    for table in kata.tables("groups"):
        if (name := table.text("name")) in groups:
            raise table.mistake("name", f"is {name!r} twice", "Give each group its own.")
        worth = table.take("points", "a number, 0 or more", is_amount)
        groups[name] = CaseGroup(name, worth, table.take("hidden", "true or false", is_flag, False))
        table.refuse_other_keys()
    total = sum(group.points for group in groups.values())
    if groups and not math.isclose(total, points):
        problem = f"is {points}, and its groups add up to {total:g}"
        raise kata.mistake("points", problem, "Make the two agree.")
    return tuple(groups.values())

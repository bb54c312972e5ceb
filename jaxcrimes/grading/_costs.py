"""Sets an answer's cost beside the model answer's, which is counted once in a process."""

from __future__ import annotations

import collections
import dataclasses
import json
import threading
from collections.abc import Callable

from jaxcrimes.course import Kata
from jaxcrimes.records import Cost, Costs, from_json

# In a kata's folder, where it stands in for a fixed.py that is kept back: one `Cost`, as JSON.
RECORDED_COST = "fixed-cost.json"
# An answer is far from the model if it costs this many times as much, and this much more.
_FAR = 3
_LEAST_EXCESS = {"arithmetic": 500, "memory": 1000, "steps": 30}

_counted: dict[tuple[str, ...], Cost | None] = {}
_counting = collections.defaultdict[tuple[str, ...], threading.Lock](threading.Lock)


def remembered_cost(kata: Kata, count: Callable[[], Cost | None]) -> Cost | None:
    """`count` counts the model answer's. None if the pack has neither that nor a record."""
    if (solution := kata.solution) is None:
        try:
            return from_json(Cost, json.loads((kata.folder / RECORDED_COST).read_bytes()))
        except (OSError, ValueError):
            return None
    key = kata.fingerprint, ascii(kata.check_options), solution
    with _counting[key]:
        if key not in _counted:
            _counted[key] = count()
        return _counted[key]


def compared(costs: Costs, model: Cost | None) -> Costs:
    """It keeps one saving, for the first measure in which the answer is far from the model."""
    own = costs.answer
    if model is None or (model.size, model.of_gradient) != (own.size, own.of_gradient):
        return Costs(own)
    far = [
        saving
        for saving in costs.savings
        for amount, best in [(getattr(own, saving.measure), getattr(model, saving.measure))]
        if amount >= max(_FAR * best, best + _LEAST_EXCESS[saving.measure])
    ]
    return dataclasses.replace(costs, model=model, savings=tuple(far[:1]))

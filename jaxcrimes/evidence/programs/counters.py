"""How many passes a `while_loop` makes, where a counter decides it and the data do not."""

from __future__ import annotations

import bisect
import operator
from collections.abc import Callable, Sequence

import numpy as np
from jax.extend.core import Literal, Var

from jaxcrimes.evidence.programs.interpreter import Interpreter, Operation, Site

# A scalar's value, or None if it is not known before the program runs.
Number = float | None

_MOST_PASSES = 2**24
_RULES: dict[str, Callable[..., float]] = {
    **{name: getattr(operator, name) for name in ("add", "sub", "mul", "neg")},
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    **dict.fromkeys(("convert_element_type", "copy", "pvary"), lambda number: number),
    "min": min,
    "max": max,
}


def number_in(value: object) -> Number:
    is_known = isinstance(value, int | float | np.generic | np.ndarray) and np.ndim(value) == 0
    return float(value) if is_known and np.isrealobj(value) else None  # type: ignore[arg-type]


def computed(name: str, numbers: Sequence[Number]) -> Number:
    """The result of one primitive."""
    if name == "and":
        return 0 if 0 in numbers else None
    return _RULES[name](*numbers) if name in _RULES and None not in numbers else None


class _Numbers(Interpreter[Number]):
    def constant(self, atom: Var | Literal, value: object) -> Number:
        return number_in(value)

    def primitive(self, operation: Operation[Number]) -> Sequence[Number]:
        return [computed(operation.name, operation.inputs)] * len(operation.wanted)


def most_passes(loop: Operation[Number]) -> int | None:
    """After how many passes a counter ends the loop, if the data have not ended it before."""
    body, fixed, first, _ = loop.loop_parts()
    second = _Numbers().run(body, [*fixed, *first], Site())
    third = _Numbers().run(body, [*fixed, *second], Site())
    strides = [
        b - a if None not in (a, b, c) and b - a == c - b else None
        for a, b, c in zip(first, second, third, strict=True)
    ]

    def has_ended(passes: int) -> bool:
        pairs = zip(first, strides, strict=True)
        carry = [None if stride is None else start + passes * stride for start, stride in pairs]
        inputs = [*loop.inputs[: loop.params["cond_nconsts"]], *carry]
        return bool(_Numbers().run(loop.params["cond_jaxpr"], inputs, Site())[0] == 0)

    passes = bisect.bisect(range(_MOST_PASSES), False, key=has_ended)
    return passes if passes < _MOST_PASSES else None

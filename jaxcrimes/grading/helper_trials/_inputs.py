"""What the spec can tell of the inputs that a helper's contract allows."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from jaxcrimes.course import Case
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._messages import Sample
from jaxcrimes.grading._trees import Leaf, canonical, is_finite, leaves_of, pack
from jaxcrimes.grading.helper_trials._spying import Arguments, Shapes, noting_calls
from jaxcrimes.grading.judge import Spec

_STATED = "helper_cases"


def inputs_from_spec(
    spec: Spec, shapes: Mapping[str, Shapes], cases: Sequence[Case], seed: int
) -> Iterator[Sample]:
    """What the spec states, or else what its oracle passes. Each is named for its helper."""
    for name in sorted(shapes.keys() - spec.functions):
        raise spec.fault("spec.py", f"spec.py has no function `{name}`")
    unstated = dict(shapes)
    for case in spec.yielded_by(_STATED, seed) if _STATED in spec.functions else ():
        given = [getattr(argument, "shape", None) for argument in case.args]
        if case.name not in shapes or len(given) != len(shapes[case.name]) or None in given:
            cause = (
                f"each case of `{_STATED}` must have a helper's name, and an array for each shape"
            )
            raise spec.fault("spec.py", cause)
        unstated.pop(case.name, None)
        yield Sample(case.name, pack([x.astype(np.float32) for x in case.args]))
    for case in cases:
        with noting_calls(spec.oracle_variables, spec.variables, unstated) as calls:
            spec.expected(case.args)
        yield from (
            Sample(name, pack(given)) for name, given in calls if is_defined(spec, name, given)
        )


def is_defined(spec: Spec, name: str, arguments: Sequence[Leaf]) -> bool:
    """Whether the spec's helper neither raises for them, nor gives NaN or infinity."""
    try:
        return is_finite(spec.ask(name, *arguments))
    except Doubted:
        return False


def arbitrary(shapes: Shapes, seed: int = 0) -> Arguments:
    draw = np.random.default_rng(seed).uniform
    return tuple(draw(-2, 2, shape).astype(np.float32) for shape in shapes)


def only_rearranges(spec: Spec, name: str, shapes: Shapes) -> bool:
    """Whether the spec's helper moves each number to a fixed place, whatever its value."""
    moves = []
    for given in (arbitrary(shapes, 0), arbitrary(shapes, 1)):
        if not is_defined(spec, name, given):
            return False
        result = leaves_of(spec.ask(name, *given))
        before, after = ([x for leaf in xs for x in canonical(leaf).flat] for xs in (given, result))
        if len(before) < 2 or sorted(before) != sorted(after):
            return False
        moves.append(np.argsort(before)[np.argsort(np.argsort(after))])
    return np.array_equal(moves[0], moves[1])

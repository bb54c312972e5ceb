"""Names what one wrong array has in common over all the cases: a sign, a factor, a shift.

It works from the cases that were tried, and asks the oracle nothing.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

# A number is evidence only if it is wrong by this many tolerances: any guess fits one that is near.
_CLEARLY = 30
# How many different numbers a guess must foretell. Whole numbers meet by chance more often.
_ENOUGH_FLOATS, _ENOUGH_INTEGERS = 3, 6
_ROUNDING = 1e-7
_POWERS = {1: "times `{}`", -1: "divided by `{}`", 2: "times `{}**2`", -2: "divided by `{}**2`"}


@dataclass(frozen=True)
class Seen:
    """One array in one case. `siblings` are the expected values of all of the result's arrays."""

    inputs: Mapping[str, np.ndarray]
    siblings: Mapping[str, np.ndarray]
    expected: np.ndarray
    actual: np.ndarray
    rtol: float
    atol: float

    @property
    def error(self) -> np.ndarray:
        """In tolerances."""
        tolerance = max(self.atol, _ROUNDING) + self.rtol * np.abs(self.expected)
        return np.abs(self.actual - self.expected) / tolerance

    @property
    def is_clearly_wrong(self) -> np.ndarray:
        return self.error > _CLEARLY


@dataclass(frozen=True)
class Pattern:
    """`words` follow the array's name. `predict` gives NaN where it makes no claim.

    `fitted` is how many of its numbers were read off the wrong values.
    """

    kind: str
    words: str
    predict: Callable[..., np.ndarray]
    fitted: int = 0


def pattern_in(cases: Sequence[Seen], are_integers: bool) -> tuple[str, str] | None:
    """Its kind, and a sentence with `{}` for the array's name. The first case is the one shown."""
    enough = _ENOUGH_INTEGERS if are_integers else _ENOUGH_FLOATS
    with np.errstate(all="ignore"):
        patterns = list(_patterns(cases)) if any(c.is_clearly_wrong.any() for c in cases) else []
        for is_everywhere, start in ((True, "{} "), (False, "Wherever it is wrong, {} ")):
            for pattern in patterns:
                if _support(pattern, cases, is_everywhere) >= enough:
                    return pattern.kind, start + pattern.words
        return _only_one_end(cases)


def _support(pattern: Pattern, cases: Sequence[Seen], is_everywhere: bool) -> int:
    """How many different wrong numbers it foretells; or 0 if it is wrong about any."""
    foretold: set[float] = set()
    for case in cases:
        try:
            guess = np.broadcast_to(pattern.predict(case), case.actual.shape)
        except (KeyError, IndexError, ValueError):  # At another size the shapes do not fit it.
            return 0
        claimed = np.isfinite(guess) & (is_everywhere | (case.error > 1))
        slack = 2 * (case.atol + case.rtol * np.abs(guess) + _ROUNDING * np.abs(case.expected))
        if not np.all(np.abs(case.actual - guess) <= slack, where=claimed):
            return 0
        told = case.expected if pattern.kind == "constant" else guess
        foretold.update(told[claimed & case.is_clearly_wrong].tolist())
    return len(foretold) - pattern.fitted


def _patterns(cases: Sequence[Seen]) -> Iterator[Pattern]:
    """The plainest first."""
    constant = _wrong_numbers(cases)[1][0]
    yield Pattern("constant", f"is always {constant + 0:.4g}.", lambda _: constant, 1)
    shape = cases[0].expected.shape
    alike = [name for name, x in cases[0].inputs.items() if x.shape == shape]
    for name in alike:
        yield Pattern("input", f"is the input `{name}`, unchanged.", lambda c, n=name: c.inputs[n])
    for name in (name for name, x in cases[0].siblings.items() if x.shape == shape):
        words = f"has the value that `{name}` should have. Are they mixed up?"
        yield Pattern("swap", words, lambda c, n=name: c.siblings[n])
    yield from _rearrangements(shape)
    yield from _scalings(cases)
    yield from _offsets(cases)
    yield Pattern("power", "is the square of the expected value.", lambda c: c.expected**2)
    yield Pattern("power", "is the square root of the expected value.", lambda c: c.expected**0.5)
    for name in alike:
        yield from _steps(cases, name)
    wrong = [case for case in cases if case.is_clearly_wrong.any()]
    words = "is off by one {} in all its elements, and that changes with the input."
    yield Pattern("offset", words.format("amount"), _plus_its_own_offset, len(wrong))
    yield Pattern("factor", words.format("factor"), _times_its_own_factor, len(wrong))


def _rearrangements(shape: tuple[int, ...]) -> Iterator[Pattern]:
    if len(shape) > 1:
        words = "is the transpose of the expected value."
        yield Pattern("transpose", words, lambda c: c.expected.swapaxes(-1, -2))
    for axis, length in enumerate(shape):
        along = f" along axis {axis}" * (len(shape) > 1)
        words = f"has the expected values in reverse order{along}."
        yield Pattern("reverse", words, lambda c, a=axis: np.flip(c.expected, a))
        for step, word in ((1, "late"), (-1, "early")) if length > 2 else ():
            words = f"is shifted by one{along}: each expected value comes one place {word}."
            yield Pattern("shift", words, functools.partial(_shifted, axis, step))


def _shifted(axis: int, step: int, case: Seen) -> np.ndarray:
    moved = np.roll(case.expected, step, axis)
    np.moveaxis(moved, axis, 0)[min(step, 0)] = np.nan
    return moved


def _scalings(cases: Sequence[Seen]) -> Iterator[Pattern]:
    yield Pattern("sign", "has the right size, and the wrong sign.", lambda c: -c.expected)
    arrays = {**cases[0].inputs, **cases[0].siblings}
    for name in sorted(arrays, key=lambda name: arrays[name].ndim):
        yield from _counts(cases, name)
    factor = _factor(cases)
    words = f"is {factor:.4g} times the expected value."
    yield Pattern("factor", words, lambda c: factor * c.expected, 1)
    for name in (name for name, x in cases[0].inputs.items() if x.ndim == 0):
        for power, how in _POWERS.items():
            words = f"is the expected value {how.format(name)}."
            yield Pattern("factor", words, lambda c, n=name, p=power: c.expected * c.inputs[n] ** p)


def _counts(cases: Sequence[Seen], name: str) -> Iterator[Pattern]:
    """A factor that is the length of an axis of one array, or its size."""

    def count(case: Seen, axis: int | None) -> int:
        return np.size({**case.inputs, **case.siblings}[name], axis)

    rank = {**cases[0].inputs, **cases[0].siblings}[name].ndim
    for axis in [*range(rank), *[None] * (rank > 1)]:
        counts = {count(c, axis) for c in cases if name in c.inputs or name in c.siblings}
        if max(counts) <= 2:
            continue  # A factor of 2 is as likely to be a forgotten half.
        shown = count(cases[0], axis)
        code = f"{name}.size" if axis is None else f"{name}.shape[{axis}]"
        which = f"{shown}, which is `{code}`"
        words = f"is the expected value times {which}. Is there a sum where a mean belongs?"
        yield Pattern("count", words, lambda c, a=axis: c.expected * count(c, a))
        words = f"is the expected value divided by {which}. Is there a mean where a sum belongs?"
        yield Pattern("count", words, lambda c, a=axis: c.expected / count(c, a))


def _offsets(cases: Sequence[Seen]) -> Iterator[Pattern]:
    offset = _offset(cases)
    words = f"is too {'large' if offset > 0 else 'small'} by {abs(offset):.4g}."
    yield Pattern("offset", words, lambda c: c.expected + offset, 1)
    for name in (n for n, x in cases[0].inputs.items() if x.shape in ((), cases[0].actual.shape)):
        for sign, word in ((-1, "minus"), (1, "plus")):
            words = f"is the expected value {word} `{name}`."
            yield Pattern("offset", words, lambda c, n=name, s=sign: c.expected + s * c.inputs[n])


def _steps(cases: Sequence[Seen], name: str) -> Iterator[Pattern]:
    """Where the result is an input plus a change, the change may be what is scaled."""

    def change(case: Seen) -> Seen:
        start = case.inputs[name]
        return replace(case, expected=case.expected - start, actual=case.actual - start)

    if all(name in c.inputs and c.inputs[name].shape == c.actual.shape for c in cases):
        for scaling in _scalings([change(case) for case in cases]):
            words = scaling.words.replace("expected value", "expected one")
            yield replace(
                scaling,
                words=f"is `{name}` plus a change that {words}",
                predict=lambda c, s=scaling: c.inputs[name] + s.predict(change(c)),
            )


def _wrong_numbers(cases: Sequence[Seen]) -> tuple[np.ndarray, np.ndarray]:
    """The expected and the actual."""
    pairs = [(c.expected[c.is_clearly_wrong], c.actual[c.is_clearly_wrong]) for c in cases]
    expected, actual = map(np.concatenate, zip(*pairs, strict=True))
    return expected, actual


def _factor(cases: Sequence[Seen]) -> float:
    expected, actual = _wrong_numbers(cases)
    return expected @ actual / (expected @ expected)


def _offset(cases: Sequence[Seen]) -> float:
    """Read where the expected number is smallest, and so has the most decimals."""
    expected, actual = _wrong_numbers(cases)
    return (actual - expected)[np.abs(expected).argmin()]


def _plus_its_own_offset(case: Seen) -> np.ndarray:
    return case.expected + (_offset([case]) if case.is_clearly_wrong.any() else np.nan)


def _times_its_own_factor(case: Seen) -> np.ndarray:
    return case.expected * _factor([case])


def _only_one_end(cases: Sequence[Seen]) -> tuple[str, str] | None:
    wrong = [case.error > 1 for case in cases if (case.error > 1).any()]
    if len(wrong) >= _ENOUGH_FLOATS and all(each.ndim and len(each) > 2 for each in wrong):
        for word, rest in (("first", slice(1, None)), ("last", slice(-1))):
            if not any(each[rest].any() for each in wrong):
                part = "element" if wrong[0].ndim == 1 else "row"
                return "end", f"{{}} is wrong only in its {word} {part}, in every case."
    return None

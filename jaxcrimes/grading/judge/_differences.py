"""Turns the first wrong result into a problem: a row for each array that differs, and a pattern."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from jaxcrimes.grading._messages import Problem, WrongArray
from jaxcrimes.grading._trees import Tree, is_finite, is_float, leaves_of, pack
from jaxcrimes.grading.judge._patterns import Seen, pattern_in
from jaxcrimes.grading.judge._programs import UnusableEvidence
from jaxcrimes.grading.judge._wording import MOST_SHOWN, input_table, table

_MOST_ARRAYS, _MOST_PATTERNS, _MOST_NAMES, _MOST_REPLAYED = 3, 2, 3, 6
Named = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Trial:
    """One input, with what the answer gave and should have. `setting` begins a sentence.

    `case` is the spec's name for that sort of input.
    """

    setting: str
    arguments: tuple[Tree, ...]
    inputs: Named
    expected: Named
    actual: Sequence[np.ndarray]
    case: str = ""


@dataclass(frozen=True)
class Comparer:
    """With `gradient_complaint`, which has `{}` for an input's name, the arrays are gradients."""

    key: str
    rtol: float
    atol: float
    gradient_complaint: str = ""

    def differences(
        self, wanted: Iterable[np.ndarray], actual: Sequence[np.ndarray]
    ) -> Iterator[tuple[int, tuple[int, ...]]]:
        """The position of each array that differs, and the index of its first wrong element."""
        wanted = list(wanted)
        if [(a.shape, a.dtype) for a in actual] != [(w.shape, w.dtype) for w in wanted]:
            raise UnusableEvidence("its outputs differ in form from those under `jax.jit`")
        for position, (want, got) in enumerate(zip(wanted, actual, strict=True)):
            if want.dtype.kind in "fc" or is_float(want):
                close = np.isclose(got, want, self.rtol, self.atol, equal_nan=True)
            else:
                close = got == want
            if not np.all(close):
                yield position, tuple(np.argwhere(~np.asarray(close))[0].tolist())

    def problems(self, trials: Iterable[Trial]) -> Iterator[Problem]:
        earlier: list[Trial] = []
        later = iter(trials)
        for trial in later:
            if self._is_wrong(trial):
                yield self.problem(trial, (*earlier, *_usable(later)))
            earlier.append(trial)

    def problem(self, trial: Trial, others: Iterable[Trial], complaint: str = "") -> Problem:
        """`others` are the cases on which a pattern must hold too. A worker will replay it."""
        wrong = dict(self.differences(trial.expected.values(), trial.actual))
        names, arguments = list(trial.expected), pack(trial.arguments)
        if not wrong:  # An invariant is broken by a result that there is nothing to compare with.
            rows = input_table({**trial.inputs, **dict(zip(names, trial.actual, strict=True))})
            return Problem(self.key, f"{trial.setting}, {complaint}\n{rows}", arguments=arguments)
        trials = [trial, *(other for other in _usable(others) if self._fits(other))]
        position, index = next(iter(wrong.items()))
        name = names[position]
        if self.gradient_complaint:
            complaint = self.gradient_complaint.format(f"`{name}`")
        complaint = complaint or f"{self._subject(name + as_index(index))} is wrong."
        lines = [*self._rows(trial, wrong), *(self._patterns(trials, wrong) or self._right(trials))]
        alike = [each for each in trials if _form(each) == _form(trial)][:_MOST_REPLAYED]
        array = WrongArray(
            name,
            position,
            bool(self.gradient_complaint),
            is_finite(trial.expected[name]) and not is_finite(trial.actual[position]),
            tuple(trial.inputs),
            tuple(pack((each.arguments, each.expected[name])) for each in alike),
        )
        message = "\n".join([f"{trial.setting}, {complaint}", *lines])
        return Problem(self.key, message, arguments=arguments, wrong=array)

    def _fits(self, trial: Trial) -> bool:
        wanted = trial.expected.values()
        return [(x.shape, x.dtype) for x in trial.actual] == [(x.shape, x.dtype) for x in wanted]

    def _subject(self, name: str) -> str:
        if self.gradient_complaint:
            return f"the gradient by `{name}`"
        return "the result" if name == "result" else f"`{name}`"

    def _rows(self, trial: Trial, wrong: Mapping[int, tuple[int, ...]]) -> Iterator[str]:
        def rows(position: int) -> list[tuple[str, np.ndarray]]:
            expected, index = list(trial.expected.values())[position], wrong[position]
            pair = [("expected", expected), ("actual", trial.actual[position])]
            elements = [(label + as_index(index), array[index]) for label, array in pair]
            return pair + elements * (expected.size > MOST_SHOWN)

        if len(trial.expected) == 1:
            yield input_table(trial.inputs, rows(0))
            return
        yield input_table(trial.inputs)
        for position in list(wrong)[:_MOST_ARRAYS]:
            yield f"In {self._subject(list(trial.expected)[position])}:\n{table(rows(position))}"
        if (more := len(wrong) - _MOST_ARRAYS) > 0:
            yield f"{more} more {'array is' if more == 1 else 'arrays are'} wrong."

    def _patterns(self, trials: Sequence[Trial], wrong: Iterable[int]) -> list[str]:
        sentences: dict[str, str] = {}
        for name in (list(trials[0].expected)[position] for position in wrong):
            like = trials[0].expected[name]
            if like.dtype.kind == "c":
                continue
            cases = [self._seen(each, name) for each in trials if name in each.expected]
            if found := pattern_in(cases, are_integers=not is_float(like)):
                sentence = found[1].replace("{}", self._subject(name), 1)
                sentences.setdefault(found[0], sentence[0].upper() + sentence[1:])
        return list(sentences.values())[:_MOST_PATTERNS]

    def _right(self, trials: Sequence[Trial]) -> list[str]:
        """The sorts of input that it never gets wrong."""
        wrong = {each.case for each in trials if self._is_wrong(each)}
        right = dict.fromkeys(each.case for each in trials if each.case not in {*wrong, ""})
        names = "; ".join(list(right)[:_MOST_NAMES])
        return [f"It is right for: {names}."] if right and trials[0].case else []

    def _is_wrong(self, trial: Trial) -> bool:
        return any(self.differences(trial.expected.values(), trial.actual))

    def _seen(self, trial: Trial, name: str) -> Seen:
        def wide(arrays: Named) -> Named:
            return {n: np.asarray(x, float) for n, x in arrays.items() if x.dtype.kind != "c"}

        expected = wide(trial.expected)
        actual = dict(zip(trial.expected, trial.actual, strict=True))
        tolerances = (self.rtol, self.atol) if is_float(trial.expected[name]) else (0, 0)
        siblings, got = {} if self.gradient_complaint else expected, wide(actual)[name]
        return Seen(wide(trial.inputs), siblings, expected[name], got, *tolerances)


def as_index(index: tuple[int, ...]) -> str:
    return str(list(index)) if index else ""


def _form(trial: Trial) -> list[tuple[int, ...]]:
    return [leaf.shape for leaf in leaves_of(trial.arguments)]


def _usable(trials: Iterable[Trial]) -> Iterator[Trial]:
    """The first wrong result stands, whatever becomes of the later cases."""
    with contextlib.suppress(UnusableEvidence):
        yield from trials

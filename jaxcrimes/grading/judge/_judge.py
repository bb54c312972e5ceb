"""What the judge half of a check works with: the oracle, fresh inputs and the exported programs."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from jaxcrimes.course import RECORDED_SEED, Case, Static
from jaxcrimes.grading._messages import JudgeRequest, Problem, Skeleton
from jaxcrimes.grading._trees import Tree, leaves_of, named, unflatten, unpack_leaves
from jaxcrimes.grading.judge._differences import Comparer, Trial, as_index
from jaxcrimes.grading.judge._programs import LoadedProgram, distrusting
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, Spec
from jaxcrimes.grading.judge._wording import input_table
from jaxcrimes.processes import Report


@dataclass(frozen=True)
class Outcome:
    """What the answer gave for one input. `setting` begins a sentence about it."""

    setting: str
    arguments: tuple[Tree, ...]
    leaves: list[np.ndarray]
    case: str = ""


class Judge:
    """With `hidden`, its cases are those that the pack keeps from learners.

    Attributes:
        rounds: Each is one call of the spec's `cases`, with a seed that the worker never saw.
        few_rounds: For what costs more: long inputs, batches, and finite differences.
        program: Takes a check's key and a size, and gives what the worker exported for them.
    """

    def __init__(self, spec: Spec, request: JudgeRequest, report: Report, hidden: bool) -> None:
        self.spec, self.evidence, self._report = spec, request.evidence, report
        self.rules, self.is_hidden = request.spec.rules, hidden
        self.seed = RECORDED_SEED if spec.is_recorded else request.spec.seed
        self.smallest = self.rules.sizes[0]
        self.rounds = range(SAMPLE_ROUND + 1, SAMPLE_ROUND + 1 + self.rules.rounds)
        self.few_rounds = self.rounds[::3]
        self.program = functools.cache(functools.partial(LoadedProgram, self.evidence))
        self._drawn = functools.cache(functools.partial(spec.cases, self.seed, hidden=hidden))
        self._group = request.group

    def cases(self, size: int, round_number: int) -> list[Case]:
        """Those of the group that is being judged, or else all."""
        cases = list(filter(self._is_judged, self._drawn(size, round_number)))
        if not cases:
            raise self.spec.misfit("each group must have a case every time that they are drawn")
        return cases

    def _is_judged(self, case: Case) -> bool:
        return self._group is None or case.group == self._group.name

    def each_case(self, size: int, rounds: range) -> Iterator[Case]:
        for round_number in rounds:
            for case in self.cases(size, round_number):
                self._report(doing=f"its compiled program ran on {case.name} (size {size})")
                yield case

    def batches(self) -> Iterator[tuple[list[Case], list[np.ndarray]]]:
        """Cases, as many at a time as the worker had samples, with their leaves stacked."""
        length = len(self.spec.cases(self.seed, self.smallest, SAMPLE_ROUND))
        for round_number in self.few_rounds:
            cases = self.cases(self.smallest, round_number)
            for start in range(0, len(cases), length):
                batch = list(itertools.islice(itertools.cycle(cases), start, start + length))
                columns = zip(*(leaves_of(case.args) for case in batch), strict=True)
                yield batch, [np.stack(column) for column in columns]

    def sample_results(self, key: str) -> list[tuple[Case, Skeleton, list[np.ndarray]]]:
        """What a worker half put in `worker.results[key]`. No hidden case is among the samples."""
        if self.is_hidden:
            return []
        cases = self._drawn(self.smallest, SAMPLE_ROUND)
        with distrusting():
            pairs = zip(cases, self.evidence.results[key], strict=True)
            results = (pair for pair in pairs if self._is_judged(pair[0]))
            return [(case, packed.skeleton, unpack_leaves(packed)) for case, packed in results]

    def jitted(self, size: int, rounds: range) -> Iterator[Outcome]:
        program = self.program("jit", size)
        longer = "" if size == self.smallest else f", on a longer input (size {size})"
        for case in self.each_case(size, rounds):
            leaves = program(leaves_of(case.args))
            yield Outcome(f"For {case.name}{longer}", case.args, leaves, case.name)

    def expected(self, arguments: tuple[Tree, ...]) -> Tree:
        """None where any result will do."""
        if not self.rules.random:
            return self.spec.expected(arguments)
        # Right answers draw different numbers, so each must only agree with itself.
        program = self.program("jit", self.smallest)
        return unflatten(program.skeleton, program(leaves_of(arguments)))

    def comparer(self, key: str, slack: float = 1, gradient_complaint: str = "") -> Comparer:
        return Comparer(key, slack * self.rules.rtol, slack * self.rules.atol, gradient_complaint)

    def trials(self, outcomes: Iterable[Outcome]) -> Iterator[Trial]:
        """Those for which a result is expected."""
        for outcome in outcomes:
            if (expected := self.expected(outcome.arguments)) is not None:
                inputs, wanted = self.named_inputs(outcome.arguments), named(expected, "result")
                values = inputs, wanted, outcome.leaves
                yield Trial(outcome.setting, outcome.arguments, *values, outcome.case)

    def wrong_values(self, key: str, outcomes: Iterable[Outcome]) -> Iterator[Problem]:
        return self.comparer(key).problems(self.trials(outcomes))

    def first_difference(
        self, wanted: Sequence[np.ndarray], actual: Sequence[np.ndarray]
    ) -> tuple[int, str] | None:
        """The position of the leaf, and an index into it such as `[3]`."""
        found = self.comparer("").differences(wanted, actual)
        return next(((position, as_index(index)) for position, index in found), None)

    def named_inputs(self, arguments: tuple[Tree, ...]) -> dict[str, np.ndarray]:
        """Each leaf of the arguments, by a name such as `state['mean']`; then any static ones."""
        pairs = list(zip(arguments, self.spec.parameters, strict=True))
        static = {name: np.asarray(value) for value, name in pairs if isinstance(value, Static)}
        return {name: leaf for pair in pairs for name, leaf in named(*pair).items()} | static

    def table(self, arguments: tuple[Tree, ...], **more: Tree) -> str:
        rows = (row for name, tree in more.items() for row in named(tree, name).items())
        return input_table(self.named_inputs(arguments), rows)


def row(leaves: Sequence[np.ndarray], index: int) -> list[np.ndarray]:
    with distrusting():
        return [np.asarray(leaf[index]) for leaf in leaves]

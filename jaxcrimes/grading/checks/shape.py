"""The result has the oracle's structure, shapes and dtypes, at every size and eagerly."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from jaxcrimes.course import Case
from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.grading._messages import Evidence, Problem, Skeleton
from jaxcrimes.grading.checks._check import EveryKataCheck
from jaxcrimes.records import Finding

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


class Shape(EveryKataCheck):
    key = "shape"
    title = "returns the right structure, shape and dtype"
    is_rehearsed = True

    def observe(self, worker: Worker) -> None:
        # After the check of the graph, which spares us exporting a long unrolled loop.
        for size in worker.rules.sizes[1:]:
            if not worker.problems:
                worker.export("jit", size)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import pack

        for size in judge.rules.sizes:
            program, case = judge.program("jit", size), judge.cases(size, judge.rounds[0])[0]
            for problem in self._compare(judge, case, program.skeleton, program.outputs, ""):
                yield replace(problem, example=pack(case.args))
        for case, skeleton, leaves in judge.sample_results("eager"):
            setting = f" and no `jax.jit`, on {case.name}"
            for problem in self._compare(judge, case, skeleton, leaves, setting):
                yield replace(problem, example=pack(case.args))

    def _compare(
        self, judge: Judge, case: Case, skeleton: Skeleton, leaves: Sequence[Leaf], setting: str
    ) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import flatten
        from jaxcrimes.grading.judge._wording import describe, leaf_names

        if (expected := judge.spec.expected(case.args)) is None:
            return
        wanted_skeleton, wanted_leaves = flatten(expected)
        line = judge.evidence.returned_at
        if skeleton != wanted_skeleton or len(leaves) != len(wanted_leaves):
            wanted, found = describe(wanted_skeleton), describe(skeleton)
            is_none = skeleton.kind == "none"
            advice = "Is a `return` missing?" if is_none else "Read the contract again."
            yield Problem(self.key, f"It must return {wanted}, but returns {found}. {advice}", line)
            return
        shapes = (f"`{name}` of shape {leaf.shape}" for name, leaf in judge.named_inputs(case))
        given = f"Given {', '.join(shapes)}{setting}"
        for position, name in enumerate(leaf_names(skeleton, "result")):
            leaf, want = leaves[position], wanted_leaves[position]
            must = f"{given}, {'the result' if name == 'result' else f'`{name}`'} must have"
            if tuple(leaf.shape) != want.shape:
                message = f"{must} shape {want.shape}, but has {leaf.shape}."
                yield self._wrong_shape(message, position, judge.evidence)
            elif leaf.dtype != want.dtype:
                advice = "Look for a conversion that changes it."
                message = f"{must} dtype {want.dtype}, but has {leaf.dtype}. {advice}"
                yield Problem(self.key, message, line)

    def _wrong_shape(self, message: str, position: int, evidence: Evidence) -> Problem:
        if (line := evidence.returned_at) is None:
            return Problem(self.key, message)
        finding = Finding(
            "shape-mismatch",
            line.file,
            line.line,
            message,
            FOLLOW_THE_SHAPE,
            origins=next(iter(evidence.result_origins[position:]), ()),
            excerpt=line,
            rule="wrong-result-shape",
        )
        return Problem.of_finding(self.key, finding)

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
            for problem in self.compare(judge, case, program.skeleton, program.outputs, ""):
                yield replace(problem, example=pack(case.args))
        for case, skeleton, leaves in judge.sample_results("eager"):
            setting = f" and no `jax.jit`, on {case.name}"
            for problem in self.compare(judge, case, skeleton, leaves, setting):
                yield replace(problem, example=pack(case.args))

    def compare(
        self, judge: Judge, case: Case, skeleton: Skeleton, leaves: Sequence[Leaf], setting: str
    ) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import flatten, leaf_names
        from jaxcrimes.grading.judge._structures import shape_difference, structure_difference

        if (expected := judge.spec.expected(case.args)) is None:
            return
        wanted_skeleton, wanted_leaves = flatten(expected)
        line = judge.evidence.returned_at
        if skeleton != wanted_skeleton or len(leaves) != len(wanted_leaves):
            yield Problem(self.key, structure_difference(wanted_skeleton, skeleton), line)
            return
        inputs = judge.named_inputs(case.args).items()
        given = f"Given {', '.join(f'`{name}` of shape {x.shape}' for name, x in inputs)}{setting}"
        names = list(leaf_names(skeleton, "result"))
        shapes = [
            {name: tuple(leaf.shape) for name, leaf in zip(names, side, strict=True)}
            for side in (wanted_leaves, leaves)
        ]
        for position, name in enumerate(names):
            leaf, want = leaves[position], wanted_leaves[position]
            must = f"{given}, {'the result' if name == 'result' else f'`{name}`'} must have"
            if tuple(leaf.shape) != want.shape:
                message = f"{must} shape {want.shape}, but has {leaf.shape}."
                message = f"{message} {shape_difference(shapes[0], shapes[1], name)}".strip()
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

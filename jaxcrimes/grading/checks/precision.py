"""Given floats of a narrow dtype, the answer returns its floats in that dtype too."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


@dataclass(frozen=True)
class Precision(KataCheck):
    key = "precision"
    title = "keeps a narrow float dtype"

    dtype: Literal["bfloat16", "float16"] = "bfloat16"

    def observe(self, worker: Worker) -> None:
        from jax import ShapeDtypeStruct

        from jaxcrimes.grading._trees import is_float

        def narrowed(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            narrow = [ShapeDtypeStruct(x.shape, self.dtype) if is_float(x) else x for x in inputs]
            return function, narrow

        worker.export(self.key, worker.rules.sizes[0], narrowed)

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import is_float, leaf_names

        program = judge.program(self.key, judge.smallest)
        names = leaf_names(program.skeleton, "result")
        for name, output in zip(names, program.outputs, strict=True):
            if is_float(output) and output.dtype != self.dtype:
                message = (
                    f"Given {self.dtype}, `{name}` must be {self.dtype} too, but is "
                    f"{output.dtype}. One wider array widens all that it meets, and a Python "
                    "number does not. Look for an array that is made without the input's dtype."
                )
                yield Problem(self.key, message, judge.evidence.returned_at)

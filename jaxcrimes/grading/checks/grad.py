"""The gradient of the sum of the float results matches finite differences of the oracle."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge, Trial
    from jaxcrimes.grading.worker import Flat, Inputs, Worker

# Gradients lose more digits in single precision than values do.
GRADIENT_SLACK = 10


class Grad(KataCheck):
    key = "grad"
    title = "has the right gradient under `jax.grad`"
    is_rehearsed = True

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return "grad" in kata.rules.transforms

    def observe(self, worker: Worker) -> None:
        def differentiated(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            return self.replayed(function, inputs), inputs

        worker.export(self.key, worker.rules.sizes[0], differentiated)

    def replayed(self, function: Flat, inputs: Sequence[Leaf]) -> Flat:
        import jax.numpy as jnp
        from jax import grad

        from jaxcrimes.grading._trees import is_float

        def total(*leaves: Leaf) -> Leaf:
            sums = (jnp.sum(leaf) for leaf in function(*leaves) if is_float(leaf))
            return sum(sums, jnp.zeros(()))

        positions = [position for position, leaf in enumerate(inputs) if is_float(leaf)]
        return lambda *leaves: list(grad(total, positions)(*leaves))

    def record(self, judge: Judge) -> bool:
        for case in judge.each_case(judge.smallest, judge.few_rounds):
            if case.smooth:
                judge.spec.gradient(case.args)
        return True

    def judge(self, judge: Judge) -> Iterator[Problem]:
        complaint = "the value is right, but the gradient of its sum with respect to {} is wrong."
        return judge.comparer(self.key, GRADIENT_SLACK, complaint).problems(self._trials(judge))

    def _trials(self, judge: Judge) -> Iterator[Trial]:
        from jaxcrimes.grading._trees import is_float, leaves_of
        from jaxcrimes.grading.judge import Trial

        program = judge.program(self.key, judge.smallest)
        for case in judge.each_case(judge.smallest, judge.few_rounds):
            if case.smooth:
                inputs, actual = judge.named_inputs(case.args), program(leaves_of(case.args))
                floats = (name for name, leaf in inputs.items() if is_float(leaf))
                wanted = dict(zip(floats, judge.spec.gradient(case.args), strict=True))
                yield Trial(f"For {case.name}", case.args, inputs, wanted, actual)

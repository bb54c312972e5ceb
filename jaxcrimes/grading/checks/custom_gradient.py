"""The gradient is the one that the spec's `gradient` states, which need not be the true one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck
from jaxcrimes.grading.checks.grad import GRADIENT_SLACK, Grad

if TYPE_CHECKING:
    from jaxcrimes.course import Case
    from jaxcrimes.grading._trees import Leaf, Tree
    from jaxcrimes.grading.judge import Judge, Trial
    from jaxcrimes.grading.worker import Flat, Inputs, Worker


class CustomGradient(KataCheck):
    """The judge draws the gradient that comes in, so a rule that ignores it fails."""

    key = "custom_gradient"
    title = "has the gradient that the contract states"

    def observe(self, worker: Worker) -> None:
        from jax import ShapeDtypeStruct, eval_shape

        def pulled_back(function: Flat, inputs: Inputs) -> tuple[Flat, Inputs]:
            def program(*leaves: Leaf) -> list[Leaf]:
                def weighted(*arguments: Leaf) -> list[Leaf]:
                    pairs = zip(function(*arguments), leaves[len(inputs) :], strict=True)
                    return [result * incoming for result, incoming in pairs]

                return self.replayed(weighted, inputs)(*leaves[: len(inputs)])

            results = eval_shape(function, *inputs)
            return program, [*inputs, *(ShapeDtypeStruct(x.shape, x.dtype) for x in results)]

        worker.export(self.key, worker.rules.sizes[0], pulled_back)

    def replayed(self, function: Flat, inputs: Sequence[Leaf]) -> Flat:
        return Grad().replayed(function, inputs)

    def record(self, judge: Judge) -> bool:
        for case, incoming in _with_incoming(judge):
            _stated(judge, case, incoming)
        return True

    def judge(self, judge: Judge) -> Iterator[Problem]:
        complaint = (
            "the value is right, but the gradient of `sum(incoming * result)` with respect to {} "
            "is not the contract's."
        )
        return judge.comparer(self.key, GRADIENT_SLACK, complaint).problems(self._trials(judge))

    def _trials(self, judge: Judge) -> Iterator[Trial]:
        from jaxcrimes.grading._trees import leaves_of, named
        from jaxcrimes.grading.judge import Trial

        program = judge.program(self.key, judge.smallest)
        for case, incoming in _with_incoming(judge):
            wanted = _stated(judge, case, incoming)
            actual = program([*leaves_of(case.args), *leaves_of(incoming)])
            inputs = judge.named_inputs(case.args) | named(incoming, "incoming")
            yield Trial(f"For {case.name}", case.args, inputs, wanted, actual)


def _with_incoming(judge: Judge) -> Iterator[tuple[Case, Tree]]:
    """Each smooth case, with a gradient that comes in."""
    import numpy as np

    from jaxcrimes.grading._trees import is_float, map_leaves

    rng = np.random.default_rng(judge.seed)

    def drawn(like: Leaf) -> Leaf:
        values = rng.uniform(0.5, 2, like.shape) * rng.choice([-1, 1], like.shape)
        return np.asarray(values.round(1) * is_float(like), like.dtype)

    result = judge.spec.expected(judge.cases(judge.smallest, judge.rounds[0])[0].args)
    for case in judge.each_case(judge.smallest, judge.rounds):
        if case.smooth:
            yield case, map_leaves(drawn, result)


def _stated(judge: Judge, case: Case, incoming: Tree) -> dict[str, Leaf]:
    """The spec's gradient for each float input, by its name."""
    import numpy as np

    from jaxcrimes.grading._trees import is_float, leaves_of

    floats = {name: leaf for name, leaf in judge.named_inputs(case.args).items() if is_float(leaf)}
    stated = leaves_of(judge.spec.ask("gradient", incoming, *case.args))
    if [np.shape(leaf) for leaf in stated] != [leaf.shape for leaf in floats.values()]:
        cause = "`gradient` must return an array like each float input, and None for any other"
        raise judge.spec.fault("spec.py", cause)
    pairs = zip(floats.items(), stated, strict=True)
    return {name: np.asarray(slope, leaf.dtype) for (name, leaf), slope in pairs}

"""A helper whose contract the brief states agrees with its namesake in spec.py."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Excerpt

if TYPE_CHECKING:
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker


@dataclass(frozen=True)
class Helpers(KataCheck):
    """`shapes` gives each helper's arguments, all float arrays. An answer may do without one."""

    key = "helpers"
    title = "keeps the contract of each helper"
    turn = Turn.LATER_CALLS

    shapes: dict[str, tuple[tuple[int, ...], ...]] = field(default_factory=dict)

    def _arguments(self, name: str) -> tuple[Leaf, ...]:
        import numpy as np

        draw = np.random.default_rng(0).uniform
        return tuple(draw(-2, 2, shape).round(2).astype(np.float32) for shape in self.shapes[name])

    def observe(self, worker: Worker) -> None:
        from jax import device_put

        from jaxcrimes.diagnosis import failing_span
        from jaxcrimes.grading._doubts import summary
        from jaxcrimes.grading._trees import pack

        for name, shapes in self.shapes.items():
            helper, arguments = worker.variables.get(name), device_put(self._arguments(name))
            worker.report(self.key, f"`{name}` ran by itself")
            try:
                results = [helper(*arguments)] if callable(helper) else []
            except Exception as error:
                given = ", ".join(map(str, shapes))
                message = f"Called by itself on shape {given}, `{name}` raised {summary(error)}."
                excerpt = Excerpt.of_span(failing_span(error) or worker.definition)
                worker.problems[self.key] = Problem(self.key, message, excerpt)
                return
            worker.results[self.key].append(pack(results))

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import canonical, leaves_of, unpack_leaves
        from jaxcrimes.grading.judge import distrusting

        with distrusting():
            packed = zip(self.shapes, judge.evidence.results[self.key], strict=True)
            results = {name: unpack_leaves(one) for name, one in packed if one.skeleton.children}
        for name, actual in results.items():
            wanted = [canonical(x) for x in leaves_of(judge.spec.ask(name, *self._arguments(name)))]
            given = f"Given shape {', '.join(map(str, self.shapes[name]))}, `{name}`"
            forms = [
                " and ".join(f"{x.dtype} of shape {x.shape}" for x in leaves) or "no array"
                for leaves in (wanted, actual)
            ]
            advice = "Other code relies on what its docstring says, so mend it there."
            if forms[0] != forms[1]:
                complaint = f"must return {forms[0]}, but returns {forms[1]}"
                yield Problem(self.key, f"{given} {complaint}. {advice}")
            elif difference := judge.first_difference(wanted, actual):
                place = f" at `{difference[1]}`" if difference[1] else ""
                yield Problem(self.key, f"{given} returns a wrong value{place}. {advice}")

"""A timer waits for the work that it times, on a simulated device with a simulated clock.

The answer is called as `function(work, argument, clock)`. Each case gives the seconds that `work`
takes to compile and to run, and the oracle says what the answer must then return.
"""

from __future__ import annotations

import functools
import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.records import Excerpt, Finding, Origin

if TYPE_CHECKING:
    from jaxcrimes.grading._messages import Sample
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Worker
    from jaxcrimes.grading.worker._simulated_device import SimulatedDevice


class Timing(KataCheck):
    key = "timing"
    title = "times the computation, and nothing else"
    turn = Turn.FIRST_CALL
    stands_alone = True

    def observe(self, worker: Worker) -> None:
        from jaxcrimes.grading._trees import pack

        for sample in worker.samples.cases if len(worker.samples.parameters) == 2 else ():
            action = functools.partial(_run, worker, sample)
            if (timed := worker.attempt(self.key, f"it timed {sample.name}", action)) is None:
                return
            seconds, device = timed
            if problem := self._problem(worker, seconds, device):
                worker.problems[self.key] = problem
                return
            worker.results[self.key].append(pack(float(seconds)))  # type: ignore[arg-type]

    def _problem(self, worker: Worker, seconds: object, device: SimulatedDevice) -> Problem | None:
        from jaxcrimes.diagnosis.rule import Mistake
        from jaxcrimes.diagnosis.rules.async_timing import wait_not_called

        if device.read_at and device.pending:
            call, note = device.called_at, "this returns before its result is ready"
            slip = (call and wait_not_called(call, device.read_at)) or Mistake(
                device.read_at,
                f"When the clock is read here for the last time, {device.pending} of "
                f"{device.calls} calls are still computing. A JAX call returns before its result "
                "is ready, so this times little more than handing the work over.",
                "Wait for the result before the clock stops.",
                (Origin(call.file, call.line, note),) if call else (),
            )
            details = {"origins": slip.origins, "fix_kind": slip.fix_kind, "rule": "still-running"}
            finding = Finding.at(slip.span, "async-timing", slip.message, slip.fix, **details)
            return Problem.of_finding(self.key, finding)
        if not device.calls:
            message = "It never calls the function that it is given."
        elif not device.read_at:
            message = "It never reads the clock that it is given. No other sees the grader's time."
        elif getattr(seconds, "shape", None) != () and not isinstance(seconds, numbers.Real):
            message = f"It must return one number, but returns a `{type(seconds).__name__}`."
        else:
            return None
        return Problem(self.key, message, Excerpt.of_span(worker.definition))

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading._trees import leaves_of

        if len(judge.spec.parameters) != 2:
            raise judge.spec.misfit("`checks.timing` needs cases of two times: compiling, running")
        for case, _, actual in judge.sample_results(self.key):
            wanted = leaves_of(judge.spec.expected(case.args))
            if judge.first_difference(wanted, actual):
                advice = (
                    "Does the time include compiling, or a call that it does not count?"
                    if actual[0] > wanted[0]
                    else "Does it count a call that ran outside the timed stretch?"
                )
                compiling, running = case.args
                message = (
                    f"For {case.name}, which takes {compiling:.3g} s to compile and "
                    f"{running:.3g} s to run, it must return {wanted[0]:.3g}, but returns "
                    f"{actual[0]:.3g}. {advice}"
                )
                yield Problem(self.key, message)


def _run(worker: Worker, sample: Sample) -> tuple[object, SimulatedDevice]:
    import numpy as np
    from jax import device_put

    from jaxcrimes.grading._trees import unpack_leaves
    from jaxcrimes.grading.worker._simulated_device import SimulatedDevice

    compiling, running = map(float, unpack_leaves(sample.arguments))
    device = SimulatedDevice(compiling, running, worker.definition.file)
    argument = device_put(np.ones((2, 2), np.float32))
    return worker.function(device.work, argument, device.clock), device

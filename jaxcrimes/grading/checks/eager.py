"""The function runs on real arrays. The checks of shapes and values look at its results."""

from __future__ import annotations

import contextlib
import functools
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import EveryKataCheck, Turn

if TYPE_CHECKING:
    from jaxcrimes.grading._messages import PackedTree, Sample
    from jaxcrimes.grading.worker import Worker


class Eager(EveryKataCheck):
    key = "eager"
    title = "runs eagerly"
    is_rehearsed = True
    turn = Turn.FIRST_CALL

    def observe(self, worker: Worker) -> None:
        traced = worker.problems.get("jit")
        # After a failed trace, one call is enough to tell whether tracing alone is to blame.
        samples = worker.samples.cases[: 1 if traced else None]
        for sample in samples:
            doing = f"`{worker.name}` ran eagerly on {sample.name}"
            result = worker.attempt(self.key, doing, functools.partial(_call, worker, sample))
            if result and "pure" not in worker.problems:
                worker.results[self.key].append(result)
                continue
            problem = worker.problems.get(self.key)
            # The trace knows more about the same line: what was traced, and so which crime it is.
            if problem and traced and traced.finding and _same_line(problem, traced):
                worker.fail(self.key, traced.finding)
            worker.failed_on(sample, self.key, "pure")
            return


def _call(worker: Worker, sample: Sample) -> PackedTree:
    from jax import disable_jit, effects_barrier

    from jaxcrimes.grading._trees import is_finite, pack_flat, unpack_leaves
    from jaxcrimes.grading.worker import muted

    result = pack_flat(*worker.call(worker.arguments(sample)))
    # Even an eager `x * mask` is compiled, and the compiler turns NaN times False into 0.
    if not is_finite(unpack_leaves(sample.arguments)):
        # Some right answers cannot run this way, such as a scan of length 0.
        with contextlib.suppress(Exception), disable_jit(), muted():
            result = pack_flat(*worker.call(worker.arguments(sample)))
    effects_barrier()
    return result


def _same_line(one: Problem, other: Problem) -> bool:
    return bool(one.excerpt and other.excerpt and one.excerpt.line == other.excerpt.line)

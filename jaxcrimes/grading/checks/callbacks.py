"""A function that must call back to the host is right, eagerly and under each transformation.

Such a program cannot be exported, so the worker runs it on the samples and sends its results.
"""

from __future__ import annotations

import functools
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from jaxcrimes.grading._messages import Problem
from jaxcrimes.grading.checks._check import KataCheck, Turn
from jaxcrimes.grading.checks.grad import Grad
from jaxcrimes.grading.checks.shape import Shape
from jaxcrimes.records import Excerpt

if TYPE_CHECKING:
    from jaxcrimes.course import Rules
    from jaxcrimes.grading._messages import PackedTree, Skeleton
    from jaxcrimes.grading._trees import Leaf
    from jaxcrimes.grading.judge import Judge
    from jaxcrimes.grading.worker import Flat, Worker

_WAYS = {
    "eager": "without `jax.jit`",
    "jit": "under `jax.jit`",
    "vmap": "under `jax.vmap`",
    "grad": "under `jax.grad`",
}


class Callbacks(KataCheck):
    key = "callbacks"
    title = "calls the host, and is right under each transformation"
    turn = Turn.FIRST_CALL
    stands_alone = True

    def observe(self, worker: Worker) -> None:
        for way in _ways(worker.rules):
            doing = f"`{worker.name}` ran {_WAYS[way]}"
            results = worker.attempt(self.key, doing, functools.partial(_results, worker, way))
            if results is None:
                return
            worker.results[way] = results
        if worker.attempt(self.key, "it was traced", lambda: _calls_back(worker)) is False:
            message = "It makes no callback, and the contract asks for one."
            excerpt = Excerpt.of_span(worker.definition)
            worker.problems[self.key] = Problem(self.key, message, excerpt)

    def record(self, judge: Judge) -> bool:
        from jaxcrimes.grading.judge import SAMPLE_ROUND

        for case in judge.cases(judge.smallest, SAMPLE_ROUND):
            if case.smooth and "grad" in judge.rules.transforms:
                judge.spec.gradient(case.args)
        return True

    def judge(self, judge: Judge) -> Iterator[Problem]:
        from jaxcrimes.grading.judge import Outcome

        if "scan" in judge.rules.transforms or judge.rules.random or judge.spec.has_hidden_cases:
            raise judge.spec.misfit("`checks.callbacks` takes no `scan`, `random` or hidden cases")
        for way in _ways(judge.rules):
            for case, skeleton, leaves in judge.sample_results(way):
                setting = f"For {case.name} {_WAYS[way]}"
                if way != "grad":
                    for problem in Shape().compare(judge, case, skeleton, leaves, ""):
                        yield replace(problem, check=self.key)
                    yield from judge.wrong_values(self.key, [Outcome(setting, case.args, leaves)])
                elif case.smooth:
                    wanted = judge.spec.gradient(case.args)
                    if judge.first_difference(wanted, leaves):
                        rows = judge.table(case.args, expected=wanted, actual=leaves)
                        complaint = "the value is right, but the gradient of its sum is wrong."
                        yield Problem(self.key, f"{setting}, {complaint}\n{rows}")


def _ways(rules: Rules) -> list[str]:
    return [way for way in _WAYS if way in ("eager", "jit", *rules.transforms)]


def _flat(worker: Worker, skeletons: list[Skeleton]) -> Flat:
    """Each call adds the skeleton of its result to the list."""
    from jaxcrimes.grading._trees import flatten, unflatten

    def flat(*leaves: Leaf) -> list[Leaf]:
        arguments = unflatten(worker.samples.cases[0].arguments.skeleton, leaves)
        skeleton, results = flatten(worker.function(*arguments))
        skeletons.append(skeleton)
        return results

    return flat


def _results(worker: Worker, way: str) -> list[PackedTree]:
    """One for each sample."""
    import numpy as np
    from jax import device_put, jit, vmap

    from jaxcrimes.grading._trees import pack, pack_flat, unpack_leaves

    samples = [unpack_leaves(sample.arguments) for sample in worker.samples.cases]
    skeletons: list[Skeleton] = []
    flat = _flat(worker, skeletons)
    if way == "grad":
        gradient = jit(Grad().replayed(flat, samples[0]))
        return [pack(gradient(*leaves)) for leaves in samples]
    if way == "vmap":
        stacked = jit(vmap(flat))(*map(np.stack, zip(*samples, strict=True)))
        rows = [[np.asarray(leaf)[row] for leaf in stacked] for row in range(len(samples))]
    else:
        function = jit(flat) if way == "jit" else flat
        rows = [function(*device_put(leaves)) for leaves in samples]
    return [pack_flat(skeletons[-1], leaves) for leaves in rows]


def _calls_back(worker: Worker) -> bool:
    from jax import make_jaxpr

    from jaxcrimes._jax_compat.exporting import callbacks_in
    from jaxcrimes.grading._trees import unpack_leaves

    leaves = unpack_leaves(worker.samples.cases[0].arguments)
    names = (name for name, _ in callbacks_in(make_jaxpr(_flat(worker, []))(*leaves)))
    return any(name != "jax.debug.callback" for name in names)

"""In the worker: calls the answer's helpers on each input that the judge may want to look at."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import jax

from jaxcrimes.diagnosis import failing_span
from jaxcrimes.grading._doubts import summary
from jaxcrimes.grading._messages import HelperCall, HelperInput, PackedTree, Problem, Sample
from jaxcrimes.grading._trees import Leaf, Tree, pack, unpack_leaves
from jaxcrimes.grading.helper_trials._inputs import arbitrary
from jaxcrimes.grading.helper_trials._spying import Calls, Shapes, noting_calls
from jaxcrimes.grading.worker import Worker
from jaxcrimes.records import Excerpt


def call_helpers(worker: Worker, key: str, shapes: Mapping[str, Shapes]) -> Iterator[HelperCall]:
    """An answer may do without a helper."""

    def call(name: str, source: HelperInput, arguments: Sequence[Leaf]) -> HelperCall:
        worker.report(key, f"`{name}` ran by itself")
        try:
            result = worker.variables[name](*jax.device_put(arguments))
        except Exception as error:
            given = ", ".join(str(x.shape) for x in arguments)
            message = f"Called by itself on shape {given}, `{name}` raised {summary(error)}."
            excerpt = Excerpt.of_span(failing_span(error) or worker.definition)
            return HelperCall(name, source, pack(arguments), error=Problem(key, message, excerpt))
        return HelperCall(name, source, pack(arguments), pack(result))

    kept = {name for name in shapes if callable(worker.variables.get(name))}
    from_spec = [sample for sample in worker.samples.of_checks[key] if sample.name in kept]
    yield from (call(one.name, "spec", unpack_leaves(one.arguments)) for one in from_spec)
    if not (names := kept - {sample.name for sample in from_spec}):
        return
    worker.report(key, "its helpers were tried")
    others, starter = {name: shapes[name] for name in sorted(names)}, worker.load_starter()
    for number, sample in enumerate(worker.samples.cases):
        calls, result = _run(worker, starter, sample, others)
        for name, given in calls:
            yield dataclasses.replace(
                call(name, "starter", given),
                sample=number,
                starter_result=result,
                starter_helper_result=_result_of(starter[name], jax.device_put(given)),
            )
        calls, _ = _run(worker, worker.variables, sample, others)
        yield from (call(name, "answer", given) for name, given in calls)
    yield from (call(name, "arbitrary", arbitrary(shapes[name])) for name in others)


def _run(
    worker: Worker, variables: dict[str, Any], sample: Sample, shapes: Mapping[str, Shapes]
) -> tuple[Calls, PackedTree | None]:
    """What a program passes to its helpers, and its result."""
    if not callable(function := variables.get(worker.name)):
        return [], None
    # A compiled function would not look its helpers up again.
    with noting_calls(variables, variables, shapes) as calls, jax.disable_jit():
        result = _result_of(function, worker.arguments(sample))
    return calls, result


def _result_of(function: Callable[..., Tree], arguments: Sequence[Tree]) -> PackedTree | None:
    """None if it raises."""
    with contextlib.suppress(Exception):
        result = pack(function(*arguments))
        jax.effects_barrier()
        return result
    return None

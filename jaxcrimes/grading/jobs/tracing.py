"""Traces an answer line by line, for `jaxcrimes trace`."""

from __future__ import annotations

import dataclasses

from jax import ShapeDtypeStruct

from jaxcrimes.assertion import with_runtime_assertions
from jaxcrimes.errors import UsageError
from jaxcrimes.grading._messages import PackedTree, Traced, TraceRequest, job
from jaxcrimes.grading._trees import Tree, leaves_of, unflatten
from jaxcrimes.grading.worker import Answer, NothingToExamine, keep_reporting
from jaxcrimes.processes import Report
from jaxcrimes.trace_records import Trace
from jaxcrimes.tracing import parse_arguments, require_fit, trace_call, trace_typed_call


@job
def trace(report: Report, request: TraceRequest) -> Traced:
    answer = Answer(request.answer, report)
    keep_reporting(report, answer.file)
    try:
        function = own = answer.load()
    except NothingToExamine as failure:
        return Traced(refusal=failure.problem.message)
    if request.has_assertions:
        function = with_runtime_assertions(lambda *args, **kwargs: leaves_of(own(*args, **kwargs)))
    report(doing=f"JAX traced `{answer.name}`")

    def trace_with(signature: PackedTree) -> Trace:
        args = _types(signature)
        return trace_call(function, args, {}, seconds=request.seconds, echo=False, is_kata=True)

    try:
        args, kwargs = parse_arguments(request.words)
        require_fit(
            own, answer.name, args if request.words else _types(request.signatures[0]), kwargs
        )
    except UsageError as error:
        advice = error.next_step if request.words else ""
        return Traced(refusal=error.cause, advice=advice)
    if request.words:
        found = trace_typed_call(function, answer.name, args, kwargs, request.seconds, is_kata=True)
    elif (found := trace_with(request.signatures[0])).stop is None:
        # Shapes can fit at one size by luck.
        others = map(trace_with, request.signatures[1:])
        found = next((other for other in others if other.stop), found)
    return Traced(dataclasses.replace(found, notes=(*answer.notes, *found.notes)))


def _types(signature: PackedTree) -> Tree:
    leaves = (ShapeDtypeStruct(leaf.shape, leaf.dtype) for leaf in signature.leaves)
    return unflatten(signature.skeleton, leaves)

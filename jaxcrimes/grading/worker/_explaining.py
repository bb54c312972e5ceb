"""Words what went wrong when the answer was called or traced."""

from __future__ import annotations

import ast
import inspect
from collections.abc import Sequence

from jax.core import Tracer

from jaxcrimes._jax_compat.exporting import callbacks_in, lines_of
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
from jaxcrimes.diagnosis import failing_span
from jaxcrimes.diagnosis.call_wording import listing
from jaxcrimes.diagnosis.demands import needs_a_value
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.wrappers import Callee, callee_of
from jaxcrimes.grading._messages import ExamineRequest, Problem
from jaxcrimes.grading.worker._loading import Answer, describe_error, lacking
from jaxcrimes.records import Diagnosis, Excerpt, Finding
from jaxcrimes.source import Span, is_user_file


def explain(
    key: str,
    error: BaseException,
    diagnosis: Diagnosis,
    answer: Answer,
    request: ExamineRequest,
) -> Problem:
    span, function = failing_span(error), answer.variables.get(answer.name)
    is_backward = key in ("grad", "custom_gradient")
    # All that a jitted function refuses with this error before its body runs is a static array.
    if (
        span is None
        and type(error) is ValueError
        and hasattr(function, "lower")
        and not is_backward
    ):
        finding = _static_array(error, answer, request)
        return Problem.of_finding(key, finding)
    if diagnosis.findings:
        return Problem.of_finding(key, diagnosis.findings[0])
    parts = [f"`{answer.name}` {describe_error(error)}."]
    if span is None:
        parts += map(str, getattr(error, "__notes__", ()))
    if span is None and not _accepts(function, request.samples.parameters):
        parts.append(f"It is called as `{answer.name}({', '.join(request.samples.parameters)})`.")
    if unexplained := diagnosis.unexplained:
        parts += [f"On this line, {'; '.join(unexplained.known)}."] * bool(unexplained.known)
        parts += filter(None, [unexplained.advice])
    excerpt = Excerpt.of_span(span or answer.definition_span())
    return Problem(key, " ".join(parts), excerpt, doubt=lacking(error))


def _static_array(error: BaseException, answer: Answer, request: ExamineRequest) -> Finding:
    name = ast.parse(answer.name, mode="eval").body
    callee = callee_of(Expression(name, answer.file))
    marked: list[object] = []
    for jit in (each for each in callee.wrappers if each.name == "jit"):
        places = (at for at in jit.listed("static_argnums") if isinstance(at, int))
        marked += [*jit.listed("static_argnames"), *map(callee.parameter_at, places)]
    what = listing(map(str, marked)) if marked else "an argument"
    message = (
        f"This marks {what} as static. But every argument of `{answer.name}` is an array, which "
        "must be traced: a static one has to be a Python value, and compiles anew for each value."
    )
    fix = f"Take `static_argnums` or `static_argnames` off `{answer.name}`."
    for helper in map(Callee.of_function, filter(callable, answer.variables.values())):
        syntax = helper.syntax if helper.name != answer.name else None
        for size in (p for p in helper.parameters if syntax and needs_a_value(*syntax, p)):
            fix += f" What can be static is `{size}` of `{helper.name}`, which decides a shape."
    span, exception = answer.definition_span(), type(error).__name__
    rule = "static-kata-argument"
    return Finding.at(
        span, request.crime, message, fix, exception=exception, rule=rule, fix_kind="undoing"
    )


def _accepts(function: object, parameters: Sequence[str]) -> bool:
    try:
        inspect.signature(function).bind(*parameters)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return False
    return True


def reaches_outside(jaxpr: AnyJaxpr, definition: Span) -> Finding | None:
    """What can be traced, but is no program of its inputs alone."""
    for name, equation in callbacks_in(jaxpr):
        if name == "jax.pure_callback":
            crime, fix = "numpy", "Write the computation itself with `jax.numpy` and `jax.lax`."
        else:
            crime, fix = "side-effects", "Return the value. To look at it, use `jax.debug.print`."
        message = (
            f"`{name}` leaves the compiled program to run Python. That smuggles the work past the "
            "tracer, and the program can no longer be exported."
        )
        span = next((span for span in lines_of(equation) if is_user_file(span.file)), definition)
        return Finding.at(span, crime, message, fix, rule="host-callback")
    if any(isinstance(constant, Tracer) for constant in jaxpr.consts):
        message = "It uses a tracer that an earlier trace left behind, in a cache or a container."
        fix = "Return the value from the function that makes it, and store no tracer."
        return Finding.at(definition, "side-effects", message, fix, rule="leftover-tracer")
    return None

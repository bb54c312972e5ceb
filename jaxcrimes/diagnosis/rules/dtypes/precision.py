"""A result that is wrong in its dtype, and right in 64 bits."""

from __future__ import annotations

import jax

from jaxcrimes.diagnosis.number_wording import calculation, first_call, number
from jaxcrimes.diagnosis.observers.nans.search import NanCause
from jaxcrimes.diagnosis.observers.precision.observer import WrongResult
from jaxcrimes.diagnosis.observers.precision.parting import Loss, Parting
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.rules.dtypes.errors import X64
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.source import Origin

# A result that is off by less is most often a residual, or a tail that was meant to be small.
_NOTICEABLE = 1e-3
_SMALLEST = 1.2e-38
_EXPONENTIALS = ("exp", "exp2", "logistic", "erfc")
_CASTS = ("astype", "array", "asarray", "convert_element_type", "uint8", "uint16", "uint32")
_REMEDIES = {
    Loss.UNDERFLOW: "Scale the numbers nearer to 1 first, or work with their logarithms.",
    Loss.OVERFLOW: "Scale the numbers nearer to 1 first, or work with their logarithms.",
    Loss.CANCELLATION: (
        "Rearrange the formula so that it does not subtract nearly equal numbers: take the mean or "
        "the offset away first, and write `jnp.log1p(x)` or `jnp.expm1(x)` for a small `x`."
    ),
    Loss.ABSORPTION: "Keep the running total in a wider dtype than its terms.",
}


@rule("precision-lost", on=WrongResult)
def precision_lost(result: WrongResult) -> Mistake | None:
    parting = result.parting
    is_noticeable = abs(result.narrow - result.wide) > _NOTICEABLE
    if parting.loss is None or (parting.loss is Loss.NEGATIVE_UNSIGNED and not _is_a_cast(parting)):
        return None
    if parting.loss is Loss.CANCELLATION and (parting.is_measured or not is_noticeable):
        return None
    is_a_tail = parting.operation in (*_EXPONENTIALS, "pow") or parting.is_repeated
    # If the true result is too small for float32 too, zero may be as good as it gets.
    is_lost = is_noticeable or abs(result.wide) > _SMALLEST
    if (is_a_tail and not is_noticeable) or (parting.loss is Loss.OVERFLOW and not is_lost):
        return None
    outcome = f"A result is then {number(result.narrow)}, and should be {number(result.wide)}."
    return _mistake(parting, outcome, result.made_at, is_lost)


@rule("precision-makes-nan", on=NanCause, evidence=Evidence.CAUSE)
def precision_makes_nan(cause: NanCause) -> Mistake | None:
    """Exponentials and `log(1 - p)` have stable forms, which crime 21 gives."""
    parting, step = cause.parting, cause.nan or cause.source
    if not (step and parting and parting.stack) or parting.loss not in _REMEDIES:
        return None
    is_log_of_a_complement = (cause.source or step).operation == "log" and 1 in parting.operands
    if parting.operation in _EXPONENTIALS or (
        is_log_of_a_complement and parting.operation == "sub"
    ):
        return None
    is_growing = parting.is_repeated or (cause.call and cause.call.number > 1)
    if parting.loss is Loss.OVERFLOW and (cause.nan or is_growing):
        return None
    made = f"{calculation(step.operation, step.operands)} gives {number(step.result)}"
    is_there = step.stack[0] == parting.stack[0] and not cause.nan
    outcome = "That reaches a result." if is_there else f"Then {made}, which reaches a result."
    return _mistake(parting, outcome + first_call(cause.call), step.stack, True)


def _is_a_cast(parting: Parting) -> bool:
    """The user's own, as against one inside a library."""
    span = parting.stack[0]
    return Scope.at(span).api_name(next(iter(statement_path(span)), None)) in _CASTS


def _mistake(parting: Parting, outcome: str, later: Stack, is_certain: bool) -> Mistake:
    span = parting.stack[0]
    node = next(iter(statement_path(span)), None)
    origins = [Origin(at.file, at.line, "the result goes wrong here") for at in later[:1]]
    return Mistake(
        span,
        f"{quote(node) if node else 'This line'} {_cause(parting)}. {outcome}",
        _advice(parting),
        tuple(each for each in origins if (each.file, each.line) != (span.file, span.line)),
        may_be_meant=True,
        is_certain=is_certain,
    )


def _cause(parting: Parting) -> str:
    dtype, narrow, wide = parting.dtype, number(parting.narrow), number(parting.wide)
    if parting.loss is Loss.NEGATIVE_UNSIGNED:
        return f"casts {wide} to {dtype}, which has no negative numbers, and gets {narrow}"
    limits, gives = jax.dtypes.finfo(dtype), f"gives {narrow} where the true value is {wide}"
    if parting.loss is Loss.UNDERFLOW:
        return f"underflows: {dtype} holds nothing below {float(limits.tiny):.2g}, so it {gives}"
    if parting.loss is Loss.OVERFLOW:
        return f"overflows: {dtype} holds nothing above {float(limits.max):.5g}, so it {gives}"
    made = calculation(parting.operation, parting.operands, digits=11)
    if parting.loss is Loss.CANCELLATION:
        return f"cancels all the digits that {dtype} has: {made} {gives}"
    return f"adds a term that is too small for {dtype} to notice: {made} {gives}"


def _advice(parting: Parting) -> str:
    if parting.loss not in _REMEDIES:
        return "Cast to a signed dtype such as `jnp.int32`, or clip at zero before the cast."
    is_half = jax.dtypes.finfo(parting.dtype).bits < 32
    wider = "compute this part in `jnp.float32`" if is_half else f"call {X64}"
    return f"{_REMEDIES[parting.loss]} Or {wider}."

"""Crime 27: a gradient is zero whatever the inputs, or a step never sees its own updates."""

from __future__ import annotations

from collections.abc import Iterable

from jaxcrimes.diagnosis.call_wording import listing, pointer, returned_at
from jaxcrimes.diagnosis.observers.training.first_values import FirstValueRead
from jaxcrimes.diagnosis.observers.training.gradients import LostGradient
from jaxcrimes.diagnosis.observers.training.state_flow import fate
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.programs.gradient_flow import End
from jaxcrimes.source import Origin, Span

_MOST_NAMES = 4
_STRAIGHT_THROUGH = (
    "If the hard value `hard` must stay, use `soft + jax.lax.stop_gradient(hard - soft)`, which "
    "has the gradient of `soft`."
)
_STEP = "a step function", "Train on the value as it was before the step."
_CHOICE = "a choice of a position", "Train on the scores, with `softmax` or a cross-entropy."
_COMPARISON = "a comparison", "Use a smooth step, such as `jax.nn.sigmoid` of the difference."
_INTEGER = "a conversion to integers", "Keep it a float, and interpolate where it is an index."
_FLAT = {
    **dict.fromkeys(("round", "floor", "ceil", "sign"), _STEP),
    **dict.fromkeys(("argmax", "argmin", "sort", "top_k"), _CHOICE),
    **dict.fromkeys(("lt", "le", "gt", "ge", "eq", "ne", "lt_to", "le_to", "eq_to"), _COMPARISON),
    **dict.fromkeys(("convert_element_type", "bitcast_convert_type"), _INTEGER),
}


def _named(names: tuple[str, ...]) -> str:
    if len(names) <= _MOST_NAMES:
        return listing(names)
    shown = ", ".join(f"`{name}`" for name in names[: _MOST_NAMES - 1])
    return f"{shown} and {len(names) - _MOST_NAMES + 1} more"


def _subject(function: Callee) -> str:
    is_named = function.name.isidentifier() and function.name != "lambda"
    return f"`{function.name}`" if is_named else "the function"


def _zero(lost: LostGradient) -> str:
    what = "derivative" if lost.is_jacobian else "gradient"
    return f"The {what} of {_subject(lost.function)} by {_named(lost.names)} is always zero"


def _origins(lost: LostGradient, blamed: Span, *more: Origin | None) -> tuple[Origin, ...]:
    asked = pointer(next(iter(lost.asked), None), "the derivative is taken here")
    return _apart_from(blamed, (*more, asked))


def _apart_from(blamed: Span, origins: Iterable[Origin | None]) -> tuple[Origin, ...]:
    places = ((each.file, each.line, each) for each in origins if each)
    return tuple(each for file, line, each in places if (file, line) != (blamed.file, blamed.line))


def _result(lost: LostGradient) -> Span:
    return returned_at(lost.function) or lost.asked[0]


@rule("flat-step", on=LostGradient)
def flat_step(lost: LostGradient) -> Mistake | None:
    if lost.ending.kind is not End.FLAT:
        return None
    span = next(iter(lost.ending.stack), None) or _result(lost)
    what, fix = _FLAT.get(lost.ending.cause, ("a result in whole numbers", "Use a smooth form."))
    return Mistake(
        span,
        f"{_zero(lost)}: the path to the result ends here, in {what} (`{lost.ending.cause}`), "
        "which has no slope.",
        f"{fix} {_STRAIGHT_THROUGH}",
        _origins(lost, span),
        may_be_meant=True,
    )


@rule("rule-gives-nothing", on=LostGradient)
def rule_gives_nothing(lost: LostGradient) -> Mistake | None:
    """Where other leaves do get a gradient, the rule may be how these ones are frozen."""
    if lost.ending.kind is not End.RULE:
        return None
    span = returned_at(lost.rule) if lost.rule else None
    span = span or next(iter(lost.ending.stack), None) or _result(lost)
    name = _subject(lost.rule) if lost.rule else "a custom rule"
    return Mistake(
        span,
        f"{_zero(lost)}: the path to the result goes through the derivative rule {name}, which "
        "passes nothing on for that input.",
        "Make the rule compute that input's share. To freeze it, use `jax.lax.stop_gradient`.",
        _origins(lost, span, pointer(next(iter(lost.ending.stack), None), "the rule applies here")),
        may_be_meant=True,
        is_certain=lost.is_whole,
    )


@rule("result-left-out", on=LostGradient)
def result_left_out(lost: LostGradient) -> Mistake | None:
    """A model may have a head that this program has no use for."""
    if lost.ending.kind not in (End.DROPPED, End.AUXILIARY, End.STATE):
        return None
    # The value is lost in the first function that does not return it.
    kept = (span for span in lost.ending.stack if not isinstance(fate(span, ()), tuple))
    last = next(kept, None) or next(reversed(lost.ending.stack), None) or _result(lost)
    is_dropped = lost.ending.kind is End.DROPPED
    where = "never reaches the result" if is_dropped else "reaches only the auxiliary output"
    span = _result(lost) if lost.is_whole else last
    return Mistake(
        span,
        f"{_zero(lost)}: what line {last.line} computes from {_it(lost.names)} {where}.",
        f"Compute the result from the value of line {last.line}.",
        _origins(lost, span, pointer(last, "the path ends with this value")),
        is_certain=lost.is_whole and not lost.is_jacobian,
    )


@rule("argument-unused", on=LostGradient)
def argument_unused(lost: LostGradient) -> Mistake | None:
    """A formula may rightly be constant in one variable, and a model may have spare parts."""
    if lost.ending.kind is not End.UNUSED:
        return None
    names, it = _named(lost.names), _it(lost.names)
    if copy := lost.copy:
        holds = "holds the same arrays" if copy.is_same else "has the same shapes"
        return Mistake(
            copy.span,
            f"{_zero(lost)}: the function reads `{copy.text}` instead, which {holds} and is a "
            "constant to JAX.",
            f"Compute with {names} in place of `{copy.text}`.",
            _origins(lost, copy.span),
            is_certain=copy.is_same or lost.is_tree,
        )
    span = _result(lost)
    return Mistake(
        span,
        f"{_zero(lost)}: nothing is computed from {it}.",
        f"Use {names} on the way to this result, or leave {it} out of what is differentiated.",
        _origins(lost, span),
        is_certain=lost.is_whole and lost.is_tree and not lost.is_jacobian,
    )


def _it(names: tuple[str, ...]) -> str:
    return "it" if len(names) == 1 else "them"


@rule("first-value-read", on=FirstValueRead)
def first_value_read(read: FirstValueRead) -> Mistake:
    """A sum may start from what its terms are computed from, and a closed form needs no carry."""
    names, use = _named(read.names), "never uses" if read.is_ignored else "only updates"
    return Mistake(
        read.span,
        f"Each step gives {_subject(read.function)} new values for {names}, which it {use}. It "
        f"computes with `{read.text}`, which holds the first values for good.",
        f"Compute with {names} in place of `{read.text}`.",
        _apart_from(read.span, [pointer(read.stepped_at, "the new values are passed here")]),
        may_be_meant=True,
        is_certain=read.trains,
    )

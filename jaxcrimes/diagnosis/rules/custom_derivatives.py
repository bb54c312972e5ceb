"""Crime 18: a `custom_vjp` or `custom_jvp` rule has the wrong form, or meets the wrong mode."""

from __future__ import annotations

import ast
import dataclasses
import itertools
from collections.abc import Callable

import jax

from jaxcrimes._jax_compat.messages import arguments, derivatives, structures
from jaxcrimes.diagnosis.call_wording import (
    blame,
    counted,
    display_of,
    listing,
    pointer,
    returned_at,
    table,
    unpacking,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.evidence.code.derivative_rules import CustomFunction, custom_functions
from jaxcrimes.evidence.code.frames import function_around
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import operands
from jaxcrimes.source import Origin, Span, enclosing_nodes, peek_locals, user_frames

Test = Callable[[CustomFunction], object]


def _suspect(failure: Failure, kind: str, *tests: Test) -> CustomFunction | None:
    """The one function that the error can be about. Each test narrows them down, if it can."""
    found = [f for f in custom_functions(failure.frames) if f.wrapper.name == kind]
    said = failure.read(derivatives.CUSTOM_FUNCTION)
    statement = enclosing_nodes(failure.forward_span or failure.span)[:1]
    nodes = [node for each in statement for node in ast.walk(each)]
    called = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
    for test in (
        lambda f: said and f.primal.name == said.name,
        *tests,
        lambda f: f.primal.name in called,
    ):
        found = list(filter(test, found)) or found
    return found[0] if len(found) == 1 else None


def _declared(function: CustomFunction) -> Origin | None:
    return pointer(function.primal.definition, f"`{function.primal.name}` is defined here")


def _returned(callee: Callee) -> tuple[str, int | None]:
    """Words for what it returns, and how many values that is if a display shows it."""
    if (parts := display_of(callee.result)) is not None:
        return counted(len(parts), "value"), len(parts)
    return (f"`{callee.result.text}`" if callee.result else "something else"), None


def _at_result(
    failure: Failure, function: CustomFunction, callee: Callee, message: str, fix: str
) -> Mistake:
    return blame(failure, returned_at(callee), message, fix, [_declared(function)])


@message_rule("forward-rule-result", derivatives.FORWARD_RESULT)
def forward_rule_result(failure: Failure) -> Mistake:
    need = "must return the pair `(output, residuals)`, whose output is like the function's own"
    fix = "Return the output, and what the backward rule needs in one tuple, or None."
    if (function := _suspect(failure, "custom_vjp")) is None:
        return blame(failure, None, f"The forward rule of a `custom_vjp` {need}.", fix)
    forward = function.rules[0]
    if (parts := display_of(forward.result)) and len(parts) > 2:
        fix = f"Return `{parts[0].text}, ({', '.join(part.text for part in parts[1:])})`."
    elif parts and len(parts) == 2:
        fix = f"Make `{parts[0].text}` what `{function.primal.name}` returns, in shape and dtype."
    message = f"`{forward.name}`, the forward rule of `{function.primal.name}`, {need}."
    if not parts or len(parts) != 2:
        message += f" It returns {_returned(forward)[0]}."
    return _at_result(failure, function, forward, message, fix)


@message_rule("backward-rule-result", derivatives.BACKWARD_STRUCTURE, derivatives.BACKWARD_TYPE)
def backward_rule_result(failure: Failure) -> Mistake:
    cotangent = failure.read(derivatives.COTANGENT)

    def is_miscounted(function: CustomFunction) -> bool:
        return not cotangent and _returned(function.rules[1])[1] != len(function.differentiated)

    need = "must return a tuple with one gradient for each argument, shaped like that argument"
    fix = "Give each gradient the structure, shape and dtype of its argument; None stands for zero."
    if (function := _suspect(failure, "custom_vjp", is_miscounted)) is None:
        return blame(failure, failure.forward_span, f"The backward rule {need}.", fix)
    backward, names = function.rules[1], function.differentiated
    message = f"`{backward.name}`, the backward rule of `{function.primal.name}`, {need}."
    words, count = _returned(backward)
    parts = display_of(backward.result) or []
    if cotangent and cotangent.at is not None and cotangent.at < len(names):
        name = names[cotangent.at] + cotangent.path.text
        message += f" `{name}` is {cotangent.wanted}, but its gradient is {cotangent.got}."
        fix = (
            f"Return the gradients in the order {listing(names)}. If `{name}` was broadcast, sum "
            "its gradient over those axes."
        )
    elif count != len(names):
        message += f" That is {len(names)}, for {listing(names)}, but it returns {words}."
        fix = f"Return a tuple for {listing(names)}, with None where there is no gradient."
        if len(names) == 1 and count is None and backward.result:
            fix = f"Return a tuple, even of one: `({backward.result.text},)`."
        elif function.fixed:
            fix += f" Return none for {listing(function.fixed)}, which is not differentiated."
    mistake = _at_result(failure, function, backward, message, fix)
    if not parts or count == len(names):
        return mistake
    pairs = itertools.zip_longest(names, [part.text for part in parts], fillvalue="")
    rows = [(a or "(none)", b or "(none)", "<- differs" * (not (a and b))) for a, b in pairs]
    return dataclasses.replace(mistake, comparison=table([("argument", "gradient"), *rows]))


@message_rule("jvp-rule-result", derivatives.JVP_RESULT)
def jvp_rule_result(failure: Failure) -> Mistake:
    need = "must return the pair `(output, tangent)`, alike in structure, shape and dtype"
    fix = "Return the function's own result, and then its tangent with the same shape and dtype."
    if (function := _suspect(failure, "custom_jvp")) is None:
        return blame(failure, None, f"The rule of a `custom_jvp` {need}.", fix)
    (jvp,) = function.rules
    message = f"`{jvp.name}`, the rule of `{function.primal.name}`, {need}."
    if said := failure.read(derivatives.TANGENT):
        message += f" The tangent is {said.got} where {said.wanted} is needed."
    elif _returned(jvp)[1] != 2:
        message += f" It returns {_returned(jvp)[0]}."
    return _at_result(failure, function, jvp, message, fix)


def _expected_parameters(function: CustomFunction) -> list[list[str]]:
    if function.wrapper.name == "custom_jvp":
        return [[*function.fixed, "primals", "tangents"]]
    return [function.primal.parameters, [*function.fixed, "residuals", "g"]]


def _accepts(callee: Callee, count: int) -> bool:
    if callee.syntax is None:
        return True
    most = len(callee.parameters) - callee.bound
    found = callee.syntax[1].args
    least = most - len(found.defaults) - bool(found.vararg)
    return least <= count and (count <= most or found.vararg is not None)


def _are_swapped(function: CustomFunction) -> bool:
    counts = map(len, _expected_parameters(function))
    return all(map(_accepts, reversed(function.rules), counts))


@record_rule("rule-signature", structures.SIGNATURE, evidence=Evidence.VALUES)
def rule_signature(failure: Failure, said: structures.BadCall) -> Mistake | None:
    for function in custom_functions(failure.frames):
        pairs = zip(function.rules, _expected_parameters(function), strict=True)
        for at, (each, wanted) in enumerate(pairs):
            if each.name != said.function or _accepts(each, len(wanted)):
                continue
            if (call := failure.user_call) and call.syntax == each.syntax:
                return None  # The user's own call of it is what failed.
            if len(function.rules) == 2 and _are_swapped(function):
                names = ", ".join(each.name for each in reversed(function.rules))
                message = "`defvjp` takes the forward rule first, but these fit only the other way."
                return blame(failure, function.attached, message, f"Write `defvjp({names})`.")
            role = "rule" if len(function.rules) == 1 else ("forward rule", "backward rule")[at]
            message = (
                f"JAX calls the {role} of `{function.primal.name}` with "
                f"{counted(len(wanted), 'argument')}, but `{each.name}` takes "
                f"{listing(each.parameters[each.bound :])}."
            )
            fix = f"Give it the parameters `({', '.join(wanted)})`."
            if function.fixed and role != "forward rule":
                fix += " What is not differentiated comes first."
            return blame(failure, each.definition, message, fix, [_declared(function)])
    return None


def _handed_to_rule(failure: Failure, value: object) -> CustomFunction | None:
    """The function whose running rule got `value` as its residuals, primals, tangents or `g`."""
    frames = failure.frames
    for function in custom_functions(frames):
        last = function.rules[-1]
        for frame, span in frames:
            given = map(peek_locals(frame).get, last.parameters[-2:])
            is_running = last.syntax == (span.file, function_around(span))
            if is_running and any(value is each for each in given):
                return function
    return None


@rule("rule-unpacking", on=Failure, evidence=Evidence.VALUES)
def rule_unpacking(failure: Failure) -> Mistake | None:
    """A rule takes its residuals, its primals or its tangents apart wrongly."""
    if (found := unpacking(failure)) is None:
        return None
    targets, code = found
    if (function := _handed_to_rule(failure, code.value)) is None:
        return None
    got = counted(len(code.value), "value") if isinstance(code.value, tuple | list) else "no tuple"
    message = f"`{code.text}` is unpacked into {len(targets)}, but it holds {got}."
    if len(function.rules) == 1:
        fix = f"It has one value for each of {listing(function.differentiated)}."
        return blame(failure, None, message, fix, [_declared(function)])
    forward, backward = function.rules
    fix = (
        f"`{backward.name}` gets the residuals as `{forward.name}` saved them, and then the "
        "gradient of the output. Unpack just those."
    )
    return blame(failure, None, message, fix, [pointer(forward.result, "they are saved here")])


@message_rule(
    "tuple-not-unpacked", arguments.OPERANDS, arguments.NEEDS_ARRAY, evidence=Evidence.CAUSE
)
def tuple_not_unpacked(failure: Failure) -> Mistake | None:
    for each in operands(failure):
        if isinstance(each.value, tuple) and _handed_to_rule(failure, each.value):
            message = f"`{each.name}` is a tuple of {len(each.value)}, as JAX hands it to the rule."
            return blame(failure, None, message, f"Unpack it first, or use `{each.name}[0]`.")
    return None


@message_rule("forward-mode-of-vjp", derivatives.FORWARD_MODE)
def forward_mode_of_vjp(failure: Failure) -> Mistake:
    function = _suspect(failure, "custom_vjp")
    name = f"`{function.primal.name}`" if function else "A function in it"
    fix = "Define the derivative with `jax.custom_jvp`, which serves both modes."
    span, mode = None, "forward mode"
    for call in failure.user_calls:
        wrapper = call.wrapper("jacfwd", "hessian")
        if wrapper or (not call.is_users and call.name in ("jvp", "linearize")):
            span = wrapper.span if wrapper else call.span
            mode = f"`{wrapper.name if wrapper else call.name}`, which is forward mode"
            fix += f" Or use reverse mode: `jax.{'jacrev' if wrapper else 'vjp'}`."
            break
    message = f"{name} has a `custom_vjp`, which serves reverse mode only, but it meets {mode}."
    declared = pointer(function.wrapper if function else None, "the `custom_vjp` is declared here")
    return blame(failure, span, message, fix, [declared])


@rule("nonlinear-tangent", on=Failure)
def nonlinear_tangent(failure: Failure) -> Mistake | None:
    """A product of two tangents fails an assertion inside JAX, which has no message to go by."""
    is_said = failure.says(derivatives.NOT_LINEAR) or type(failure.error) is AssertionError
    if not (is_said and (span := failure.forward_span) and (forward := failure.error.__cause__)):
        return None
    lines = (Span(s.file, s.line, s.line) for _, s in user_frames(forward.__traceback__))
    running = [(each.file, function_around(each)) for each in lines]
    for function in custom_functions(failure.frames):
        if len(function.rules) == 1 and (jvp := function.rules[0]).syntax in running:
            message = (
                f"`{jvp.name}`, the rule of `{function.primal.name}`, is not linear in its "
                "tangents here, so `grad` cannot run it backwards."
            )
            fix = (
                "Only add tangents, and multiply them by values that come from the inputs. To "
                "clip or otherwise change a gradient, use `jax.custom_vjp`."
            )
            return blame(failure, span, message, fix)
    return None


@record_rule("rule-not-attached", derivatives.UNDEFINED)
def rule_not_attached(failure: Failure, said: derivatives.Name) -> Mistake:
    call, kind = failure.user_call, said.name
    wrapper = call.wrapper(f"custom_{kind}") if call else None
    name = call.name if call and wrapper else "f"
    rules = "forward, backward" if kind == "vjp" else "rule"
    message = f"`{name}` is a `custom_{kind}` function, but has no rule when it is called."
    fix = f"Call `{name}.def{kind}({rules})` before its first use."
    return blame(failure, wrapper, message, fix)


@message_rule("traced-nondiff-argument", derivatives.TRACED_NONDIFF)
def traced_nondiff_argument(failure: Failure) -> Mistake:
    call, name = failure.user_call, "An argument"
    wrapper = call.wrapper("custom_vjp") if call else None
    if call and wrapper:
        marks = wrapper.listed("nondiff_argnums") + wrapper.listed("nondiff_argnames")
        traced = (leaf.argument for leaf in call.leaves if isinstance(leaf.value, jax.core.Tracer))
        fixed = (each for each in traced if each.position in marks or each.parameter in marks)
        name = next((f"`{each.parameter or each.name}`" for each in fixed), name)
    message = f"{name} is traced, but `nondiff_argnums` is for Python values such as functions."
    fix = "Make it an ordinary argument, and let the backward rule return None for it."
    return blame(failure, wrapper, message, fix)


@message_rule("keyword-only-parameter", derivatives.KEYWORD_ONLY)
def keyword_only_parameter(failure: Failure) -> Mistake | None:
    call = failure.user_call
    only = [each.arg for each in call.syntax[1].args.kwonlyargs] if call and call.syntax else []
    if not (call and only) or failure.says(structures.SIGNATURE):
        return None
    message = f"A custom rule gets its arguments by position, but {listing(only)} is keyword-only."
    fix = "Take the `*` out of the parameters, and list a setting in `nondiff_argnums`."
    return blame(failure, call.callee.definition, message, fix)

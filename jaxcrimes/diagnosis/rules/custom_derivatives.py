"""Crime 18: a `custom_vjp` or `custom_jvp` rule has the wrong form, or meets the wrong mode."""

from __future__ import annotations

import ast
import dataclasses
import itertools
from collections.abc import Callable

import jax

from jaxcrimes._jax_compat.messages import arguments, derivatives, structures
from jaxcrimes.diagnosis.call_wording import blame, counted, display_of, listing, pointer, table
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.derivative_rules import CustomFunction, custom_functions
from jaxcrimes.evidence.code.expressions import frames_of, function_around
from jaxcrimes.evidence.code.wrappers import Callee
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, enclosing_nodes

Test = Callable[[CustomFunction], object]


def _suspect(failure: Failure, kind: str, *tests: Test) -> CustomFunction | None:
    """The one function that the error can be about. Each test narrows them down, if it can."""
    found = [f for f in custom_functions(frames_of(failure.error)) if f.wrapper.name == kind]
    said = derivatives.RULE_NAMES.search(failure.text)
    name = said and (said["function"] or said["primal"])
    statement = enclosing_nodes(failure.forward_span or failure.span)[:1]
    nodes = [node for each in statement for node in ast.walk(each)]
    called = {getattr(node, "id", None) or getattr(node, "attr", None) for node in nodes}
    for test in (lambda f: f.primal.name == name, *tests, lambda f: f.primal.name in called):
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
    span = callee.result.span if callee.result else callee.definition
    return blame(failure, span, message, fix, [_declared(function)])


@rule("forward-rule-result", on=Failure, rank=5)
def forward_rule_result(failure: Failure) -> Mistake | None:
    if not failure.says(derivatives.FORWARD_RESULT):
        return None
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


@rule("backward-rule-result", on=Failure, rank=5)
def backward_rule_result(failure: Failure) -> Mistake | None:
    if not any(map(failure.says, (derivatives.BACKWARD_STRUCTURE, derivatives.BACKWARD_TYPE))):
        return None
    cotangent = derivatives.COTANGENT.search(failure.text)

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
    if cotangent and int(cotangent["at"]) < len(names):
        name = names[int(cotangent["at"])] + cotangent["path"]
        message += f" `{name}` is {cotangent['wanted']}, but its gradient is {cotangent['got']}."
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


@rule("jvp-rule-result", on=Failure, rank=5)
def jvp_rule_result(failure: Failure) -> Mistake | None:
    if not failure.says(derivatives.JVP_RESULT):
        return None
    need = "must return the pair `(output, tangent)`, alike in structure, shape and dtype"
    fix = "Return the function's own result, and then its tangent with the same shape and dtype."
    if (function := _suspect(failure, "custom_jvp")) is None:
        return blame(failure, None, f"The rule of a `custom_jvp` {need}.", fix)
    (jvp,) = function.rules
    message = f"`{jvp.name}`, the rule of `{function.primal.name}`, {need}."
    if said := derivatives.TANGENT.search(failure.text):
        message += f" The tangent is {said['got']} where {said['wanted']} is needed."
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


@rule("rule-signature", on=Failure, rank=5)
def rule_signature(failure: Failure) -> Mistake | None:
    if not (said := structures.SIGNATURE.search(failure.text)):
        return None
    for function in custom_functions(frames_of(failure.error)):
        for at, (each, wanted) in enumerate(
            zip(function.rules, _expected_parameters(function), strict=True)
        ):
            if each.name != said["function"].strip("<>") or _accepts(each, len(wanted)):
                continue
            if (call := UserCall.of(failure)) and call.syntax == each.syntax:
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


@rule("rule-unpacking", on=Failure, rank=5)
def rule_unpacking(failure: Failure) -> Mistake | None:
    """A rule takes its residuals, its primals or its tangents apart wrongly."""
    match failure.statement:
        case ast.Assign(targets=[ast.Tuple(elts=targets)], value=ast.Name(id=name)):
            running = function_around(failure.span)
        case _:
            return None
    for function in (
        custom_functions(frames_of(failure.error)) if "UNPACK" in failure.instruction else ()
    ):
        last = function.rules[-1]
        if not (last.syntax and last.syntax[1] is running and name in last.parameters[-2:]):
            continue
        value = failure.scope.value_of(failure.statement.value)
        got = counted(len(value), "value") if isinstance(value, tuple | list) else "no tuple"
        message = f"`{name}` is unpacked into {len(targets)}, but it holds {got}."
        if len(function.rules) == 1:
            fix = f"It has one value for each of {listing(function.differentiated)}."
            return blame(failure, None, message, fix, [_declared(function)])
        saved = function.rules[0].result
        fix = (
            f"`{last.name}` gets the residuals as `{function.rules[0].name}` saved them, and then "
            "the gradient of the output. Unpack just those."
        )
        return blame(failure, None, message, fix, [pointer(saved, "they are saved here")])
    return None


@rule("tuple-not-unpacked", on=Failure, rank=4)
def tuple_not_unpacked(failure: Failure) -> Mistake | None:
    if not (failure.node and any(map(failure.says, (arguments.OPERANDS, arguments.NEEDS_ARRAY)))):
        return None
    names = [node for node in ast.walk(failure.node) if isinstance(node, ast.Name)]
    for function in custom_functions(frames_of(failure.error)):
        last = function.rules[-1]
        if last.syntax != (failure.span.file, function_around(failure.span)):
            continue
        given = [failure.scope.value_of(ast.Name(name)) for name in last.parameters[-2:]]
        for name in names:
            value = failure.scope.value_of(name)
            if isinstance(value, tuple) and any(value is each for each in given):
                message = f"`{name.id}` is a tuple of {len(value)}, as JAX hands it to the rule."
                return blame(failure, None, message, f"Unpack it first, or use `{name.id}[0]`.")
    return None


@rule("forward-mode-of-vjp", on=Failure, rank=5)
def forward_mode_of_vjp(failure: Failure) -> Mistake | None:
    if not failure.says(derivatives.FORWARD_MODE):
        return None
    function = _suspect(failure, "custom_vjp")
    name = f"`{function.primal.name}`" if function else "A function in it"
    fix = "Define the derivative with `jax.custom_jvp`, which serves both modes."
    span, mode = None, "forward mode"
    for call in UserCall.all_of(failure):
        wrapper = call.wrapper("jacfwd", "hessian")
        if wrapper or (not call.is_users and call.name in ("jvp", "linearize")):
            span = wrapper.span if wrapper else call.span
            mode = f"`{wrapper.name if wrapper else call.name}`, which is forward mode"
            fix += f" Or use reverse mode: `jax.{'jacrev' if wrapper else 'vjp'}`."
            break
    message = f"{name} has a `custom_vjp`, which serves reverse mode only, but it meets {mode}."
    declared = pointer(function.wrapper if function else None, "the `custom_vjp` is declared here")
    return blame(failure, span, message, fix, [declared])


@rule("nonlinear-tangent", on=Failure, rank=5)
def nonlinear_tangent(failure: Failure) -> Mistake | None:
    """A product of two tangents fails an assertion inside JAX, which has no message to go by."""
    is_said = failure.says(derivatives.NOT_LINEAR)
    span = failure.forward_span if is_said or type(failure.error) is AssertionError else None
    for function in custom_functions(frames_of(failure.error)) if span else ():
        jvp = function.rules[0]
        if span and len(function.rules) == 1 and jvp.syntax == (span.file, function_around(span)):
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


@rule("rule-not-attached", on=Failure, rank=5)
def rule_not_attached(failure: Failure) -> Mistake | None:
    if not (said := derivatives.UNDEFINED.search(failure.text)):
        return None
    call, kind = UserCall.of(failure), said[1].lower()
    wrapper = call.wrapper(f"custom_{kind}") if call else None
    name = call.name if call and wrapper else "f"
    rules = "forward, backward" if kind == "vjp" else "rule"
    message = f"`{name}` is a `custom_{kind}` function, but has no rule when it is called."
    fix = f"Call `{name}.def{kind}({rules})` before its first use."
    return blame(failure, wrapper, message, fix)


@rule("traced-nondiff-argument", on=Failure, rank=0)
def traced_nondiff_argument(failure: Failure) -> Mistake | None:
    """JAX raises it as a leaked tracer, which it is not."""
    if not failure.says(derivatives.TRACED_NONDIFF):
        return None
    call = UserCall.of(failure)
    wrapper = call.wrapper("custom_vjp") if call else None
    name = "An argument"
    for argument in call.arguments if call and wrapper else ():
        assert wrapper
        is_fixed = argument.position in wrapper.listed("nondiff_argnums")
        is_fixed |= argument.parameter in wrapper.listed("nondiff_argnames")
        if is_fixed and any(isinstance(leaf.value, jax.core.Tracer) for leaf in argument.leaves):
            name = f"`{argument.parameter or argument.name}`"
            break
    message = f"{name} is traced, but `nondiff_argnums` is for Python values such as functions."
    fix = "Make it an ordinary argument, and let the backward rule return None for it."
    return blame(failure, wrapper, message, fix)


@rule("keyword-only-parameter", on=Failure, rank=5)
def keyword_only_parameter(failure: Failure) -> Mistake | None:
    if not failure.says(derivatives.KEYWORD_ONLY) or failure.says(structures.SIGNATURE):
        return None
    call = UserCall.of(failure)
    only = [each.arg for each in call.syntax[1].args.kwonlyargs] if call and call.syntax else []
    if not (call and only):
        return None
    message = f"A custom rule gets its arguments by position, but {listing(only)} is keyword-only."
    fix = "Take the `*` out of the parameters, and list a setting in `nondiff_argnums`."
    return blame(failure, call.callee.definition, message, fix)

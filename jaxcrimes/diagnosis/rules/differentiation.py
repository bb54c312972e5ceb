"""Crime 17: `grad` refuses the function's result, its inputs, or a loop inside it."""

from __future__ import annotations

import ast

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.messages import derivatives, structures
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.call_wording import (
    blame,
    call_that_gave,
    counted,
    display_of,
    kind_of,
    pointer,
    returned_at,
    unpacking,
    value_for_function,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.functions import GRADIENTS, JACOBIANS
from jaxcrimes.evidence.code.models import is_a
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, Span, enclosing_nodes


def _gradient(failure: Failure) -> tuple[UserCall | None, Wrapper | None, Callee]:
    call = failure.user_call
    wrapper = call.wrapper(*GRADIENTS, *JACOBIANS) if call else None
    return call, wrapper, call.callee if call and wrapper else Callee("the function")


def _subject(callee: Callee) -> str:
    return f"`{callee.name}`" if callee.name.isidentifier() else "The function"


def _taken(wrapper: Wrapper | None) -> Origin | None:
    return pointer(wrapper, "the gradient is asked for here")


def _differentiated(call: UserCall, wrapper: Wrapper) -> list[Argument]:
    return [each for each in call.arguments if each.position in wrapper.listed("argnums", 0)]


def _loss(callee: Callee, wrapper: Wrapper | None) -> Expression | None:
    """What the function returns to be differentiated."""
    parts = display_of(callee.result) if wrapper and wrapper.option("has_aux") else None
    return parts[0] if parts else callee.result


@message_rule("gradient-of-value", derivatives.NOT_A_FUNCTION)
def gradient_of_value(failure: Failure) -> Mistake | None:
    words, refused = value_for_function(failure), failure.refused_wrapper
    if words and refused and refused[0].name in GRADIENTS + JACOBIANS:
        return blame(failure, None, *words)
    return None


@record_rule("gradient-of-array", derivatives.NOT_A_SCALAR)
def gradient_of_array(failure: Failure, said: derivatives.ArrayOutput) -> Mistake:
    call, wrapper, callee = _gradient(failure)
    shape, loss = said.shape, _loss(callee, wrapper)
    message = f"{_subject(callee)} returns shape {shape}, but `grad` needs one number, of shape ()."
    shapes = failure.shapes.origins if failure.shapes else ()
    origins = [pointer(loss, f"returns shape {shape}"), *shapes, _taken(wrapper)]
    gradients = [w for w in callee.wrappers if w.name in GRADIENTS + JACOBIANS]
    if wrapper and len(gradients) > 1 and shape:
        inner = f"The `{gradients[1].name}` inside gives shape {shape}"
        fix = "For all second derivatives use `jax.hessian`, or `jax.jacfwd` of the gradient."
        return blame(failure, wrapper.span, f"{inner}, but `grad` needs one number.", fix)
    inside = callee.wrappers[callee.wrappers.index(wrapper) + 1 :] if wrapper else []
    if wrapper and (maps := [w for w in inside if w.name == "vmap"]) and len(maps) == len(shape):
        message = (
            f"{_subject(callee)} returns one number for each example, so the `vmap` inside "
            f"`{wrapper.name}` gives shape {shape}. `{wrapper.name}` needs one number."
        )
        fix = (
            f"For a gradient for each example, put `vmap` outside: `jax.vmap(jax.{wrapper.name}"
            "(...))`. For one gradient, differentiate a function that returns the batch's mean."
        )
        return blame(failure, wrapper, message, fix, [pointer(maps[0], "it is mapped here")])
    inputs = _differentiated(call, wrapper) if call and wrapper else []
    has_same_shape = len(inputs) == 1 and getattr(inputs[0].value, "shape", None) == shape
    if np.prod(shape) == 1:
        fix = "It holds one number already: take that out with `.squeeze()`."
    elif wrapper and (has_same_shape or loss is None):
        fix = (
            "For the derivative at each element, use `jax.vmap(jax.grad(...))`; for every output "
            "by every input, `jax.jacobian`. If it is a loss, return its `.mean()` or `.sum()`."
        )
        if loss is None or (call and len(call.arguments) == 1):
            return blame(failure, wrapper, message, fix, origins)
    else:
        fix = (
            "If it is a loss for each example, return its `.mean()` or `.sum()`. For a derivative "
            "of each element, use `jax.jacobian`."
        )
    return blame(failure, loss, message, fix, origins)


@record_rule("missing-has-aux", derivatives.NOT_AN_ARRAY)
def missing_has_aux(failure: Failure, said: derivatives.OtherOutput) -> Mistake:
    _, wrapper, callee = _gradient(failure)
    subject, result, parts = _subject(callee), callee.result, display_of(callee.result)
    returns = pointer(result, "the result is returned here")
    if said.is_none:
        message = f"{subject} returns None, but `grad` needs one number."
        fix = "End it with a `return` of the loss."
        return blame(failure, returned_at(callee), message, fix, [_taken(wrapper)])
    kinds = {"a tuple": said.is_tuple, "a list": said.is_list, "a dict": said.is_dict}
    what = next(filter(kinds.get, kinds), "several values")
    has_aux = wrapper is not None and wrapper.option("has_aux")
    if has_aux or not said.is_tuple or (parts and len(parts) != 2):
        what = f"{what} as its first value" if has_aux else what
        what = counted(len(parts), "value") if parts and not has_aux else what
        fix = "Return the pair `(loss, extras)`, with all but the one number in `extras`"
        fix += "." if has_aux else ", and pass `has_aux=True`."
        message = f"{subject} returns {what}, but `grad` needs one number."
        return blame(failure, result, message, fix, [_taken(wrapper)])
    what = f"the pair `{parts[0].text}, {parts[1].text}`" if parts else what
    gives = "(value, aux), grads" if wrapper and wrapper.name != "grad" else "grads, aux"
    message = f"{subject} returns {what}, but without `has_aux` `grad` needs one number."
    fix = f"Pass `has_aux=True`. The first is then differentiated, and the call gives `{gives}`."
    return blame(failure, wrapper, message, fix, [returns])


@message_rule("no-aux-returned", derivatives.NO_AUX, structures.UNPACKING)
def no_aux_returned(failure: Failure) -> Mistake | None:
    """Flax and `jacfwd` unpack the result themselves."""
    _, wrapper, callee = _gradient(failure)
    if not (failure.says(derivatives.NO_AUX) or (wrapper and wrapper.option("has_aux") is True)):
        return None
    result, parts = callee.result, display_of(callee.result)
    promise = "`has_aux=True` promises the pair `(value, extras)`"
    if result and parts and len(parts) > 2:
        message = f"{promise}, but `{callee.name}` returns {len(parts)} values."
        fix = f"Return `{parts[0].text}, ({', '.join(part.text for part in parts[1:])})`."
        return blame(failure, result.span, message, fix, [_taken(wrapper)])
    what = f"`{callee.name}` returns only `{result.text}`" if result else "there is no such pair"
    returns = pointer(result, "the result is returned here")
    fix = "Take `has_aux=True` out, or return the extras too."
    return blame(failure, wrapper, f"{promise}, but {what}.", fix, [returns])


@rule("gradient-unpacked", on=Failure, evidence=Evidence.VALUES)
def gradient_unpacked(failure: Failure) -> Mistake | None:
    """What `grad` and `value_and_grad` return is mixed up."""
    if (found := unpacking(failure)) is None or failure.demand:
        return None
    names, call = found[0], call_that_gave(found[1])
    if not (call and (wrapper := call.wrapper(*GRADIENTS))):
        return None
    has_aux, has_value = wrapper.option("has_aux") is True, wrapper.name != "grad"
    is_nested = isinstance(names[0], ast.Tuple)
    is_pair = len(names) == 2
    if is_pair and ((has_value and is_nested <= has_aux) or (has_aux and not is_nested)):
        return None  # The gradient or the extras have another structure than it expects.
    if not has_value and not has_aux and (not is_pair or "argnums" in wrapper.options):
        return None
    gives = ["grads", "grads, aux", "value, grads", "(value, aux), grads"][2 * has_value + has_aux]
    message = (
        f"With{'out' * (not has_aux)} `has_aux`, `{wrapper.name}` gives `{gives}`, which does not "
        f"fit `{', '.join(map(ast.unparse, names))}`."
    )
    if has_value or has_aux:
        return blame(failure, None, message, f"Unpack it as `{gives}`.", [_taken(wrapper)])
    fix = "For the value too, use `value_and_grad`. For a second gradient, give `argnums` a tuple."
    return blame(failure, wrapper.span, message, fix)


@record_rule("integer-input", derivatives.INPUT_TYPE)
def integer_input(failure: Failure, said: derivatives.Dtype) -> Mistake:
    (call, wrapper, _), dtype = _gradient(failure), said.name
    if wrapper and dtype.startswith(("float", "complex")):
        message = f"`{wrapper.name}` with these options does not take an input of {dtype}."
        fix = "Pass `holomorphic=True` when, and only when, inputs and output are both complex."
        return blame(failure, wrapper.span, message, fix)
    inputs = _differentiated(call, wrapper) if call and wrapper else []
    leaves = [leaf for argument in inputs for leaf in argument.leaves]
    leaf = next((leaf for leaf in leaves if _is_discrete(leaf.value)), None)
    if not (leaf and call and wrapper):
        message = (
            f"An input that is differentiated has dtype {dtype}, but a derivative needs floats."
        )
        return blame(failure, None, message, "Make it a float, or differentiate another argument.")
    message = (
        f"`{leaf.name}` is {kind_of(leaf.value)}, but `{wrapper.name}` differentiates by "
        f"`{leaf.argument.parameter or leaf.argument.name}`, and a derivative needs floats."
    )
    origins, made = [*leaf.origins(), _taken(wrapper)], leaf.made
    others = [each for each in call.arguments if each.position is not None and each not in inputs]
    floats = [e for e in others if e.leaves and all(_is_float(part.value) for part in e.leaves)]
    instead = f"`argnums={floats[0].position}` for `{floats[0].name}`" if floats else "`argnums`"
    if dtype.startswith("key") or (floats and not leaf.path and floats[0].leaves[0].path):
        fix = f"Choose the argument that you mean, with {instead}."
        return blame(failure, wrapper.span, message, fix, origins)
    if (
        is_a(leaf.argument.value, "equinox")
        and wrapper.library == "jax"
        and wrapper.name in GRADIENTS
    ):
        fix = f"Use `eqx.filter_{wrapper.name}`, which differentiates only the float arrays."
        return blame(failure, wrapper, message, fix, origins)
    number = f"`{float(leaf.value)}`" if type(leaf.value) is int else "`dtype=float`"
    fix = f"Make it a float, with {number}."
    if leaf.path:
        fix += f" If it is a count or an id, keep it out of `{leaf.argument.name}`."
    elif floats:
        fix += f" If you mean another argument, give {instead}."
    if made and not isinstance(made.node, ast.Constant):
        made = made if made.scope.library_of(made.node) in ("jax", "numpy") else None
    return blame(failure, made, message, fix, origins)


def _is_float(value: object) -> bool:
    if isinstance(value, jax.Array | np.ndarray | np.generic):
        return jnp.issubdtype(value.dtype, jnp.inexact)
    return isinstance(value, float | complex)


def _is_discrete(value: object) -> bool:
    return isinstance(value, jax.Array | np.ndarray | np.generic | int) and not _is_float(value)


@record_rule("discrete-output", derivatives.OUTPUT_TYPE)
def discrete_output(failure: Failure, said: derivatives.Dtype) -> Mistake:
    _, wrapper, callee = _gradient(failure)
    loss = _loss(callee, wrapper)
    message = f"{_subject(callee)} returns {said.name}, but this derivative needs a real float."
    fix = (
        "Differentiate a smooth loss in its place. A count or an index changes in steps, so as a "
        "float its gradient would be zero."
    )
    if said.name.startswith("complex"):
        fix = "Return a real number, such as `jnp.abs(z) ** 2`, or pass `holomorphic=True`."
    elif said.name.startswith("float"):
        message = (
            f"{_subject(callee)} returns {said.name}, but `holomorphic` needs a complex result."
        )
        fix, loss = "Take `holomorphic=True` out.", wrapper.expression if wrapper else None
    return blame(failure, loss, message, fix, [_taken(wrapper)])


@rule("no-such-argnum", on=Failure)
def no_such_argnum(failure: Failure) -> Mistake | None:
    call, wrapper, callee = _gradient(failure)
    wrapper, callee = failure.refused_wrapper or (wrapper, callee)
    positions = wrapper.listed("argnums", 0) if wrapper else ()
    if wrapper and (names := [each for each in positions if isinstance(each, str)]):
        known = callee.parameters[callee.bound :]
        place = f": `{names[0]}` is {known.index(names[0])}" if names[0] in known else ""
        return blame(failure, wrapper.span, "`argnums` takes no names.", f"Give positions{place}.")
    if not (failure.says(derivatives.ARGNUMS) or (wrapper and failure.says(derivatives.POSITION))):
        return None
    given = call.arguments if call else ()
    count = sum(each.position is not None for each in given)
    at = next((each for each in positions if isinstance(each, int) and each >= count), count)
    message = (
        f"The derivative is by the argument at position {at}, counted from 0, but the call passes "
        f"{counted(count, 'argument')} by position."
    )
    if (name := callee.parameter_at(at)) in [each.parameter for each in given if each.parameter]:
        fix = f"Pass `{name}` by position: a keyword argument is never differentiated."
        return blame(failure, None, message, fix, [_taken(wrapper)])
    fix = "Give `argnums` the position of an argument that the call passes."
    return blame(failure, wrapper, message, fix)


@record_rule("jvp-arguments", derivatives.JVP_ARGUMENTS)
def jvp_arguments(failure: Failure, said: derivatives.JvpArguments) -> Mistake:
    if said.lack_tuples:
        message = "`jax.jvp` takes a tuple of inputs and a tuple of tangents, even for one input."
        return blame(failure, None, message, "Wrap each in a tuple, as in `(x,), (v,)`.")
    message = "An input and its tangent must be floats of the same dtype."
    return blame(failure, None, message, "Make the input a float, and give its tangent that dtype.")


@message_rule("while-loop-gradient", derivatives.WHILE_LOOP)
def while_loop_gradient(failure: Failure) -> Mistake:
    """The error is raised on the way back, long after the line of the loop has run."""
    span = failure.forward_span
    message = "A `lax.while_loop`, or a `lax.fori_loop` with a traced bound,"
    fix = "Run a fixed number of steps with `lax.scan`, and mask those that do not count."
    for loop in _calls_on_line(span) if span else ():
        if (name := loop.scope.api_name(loop.node)) in ("while_loop", "fori_loop"):
            span, message = loop.span, f"This `{name}`"
            if name == "fori_loop":
                message += " has a traced bound, so it"
                fix = f"Make its bounds Python integers, static under `jit`. Or r{fix[1:]}"
    message += (
        " has no reverse-mode gradient: JAX cannot know how many steps to keep for the way back."
    )
    asked = pointer(failure.span, "the gradient is taken here")
    return blame(failure, span, message, f"{fix} `jax.jacfwd` works on it as it is.", [asked])


def _calls_on_line(span: Span) -> list[Expression]:
    statement = next(iter(enclosing_nodes(span)), None)
    nodes = ast.walk(statement) if statement else ()
    return [Expression(node, span.file) for node in nodes if isinstance(node, ast.Call)]


@message_rule("no-derivative", derivatives.NO_RULE)
def no_derivative(failure: Failure) -> Mistake:
    fix = (
        "Give it a derivative with `jax.custom_jvp`. If no gradient should pass through it, put "
        "`jax.lax.stop_gradient` around its inputs."
    )
    return blame(failure, failure.forward_span, "JAX has no derivative for this operation.", fix)


torch_autograd = habits.habit_rule("torch-autograd", "differentiation")

"""Crime 17: `grad` refuses the function's result, its inputs, or a loop inside it."""

from __future__ import annotations

import ast

import jax
import jax.numpy as jnp
import numpy as np

from jaxcrimes._jax_compat.messages import derivatives, structures
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.call_wording import blame, counted, display_of, kind_of, pointer
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.arguments import Argument, UserCall, failed_wrapper
from jaxcrimes.evidence.code.expressions import Expression, frames_of
from jaxcrimes.evidence.code.wrappers import GRADIENTS, JACOBIANS, Callee, Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, Span, defined_as, enclosing_nodes


def _gradient(failure: Failure) -> tuple[UserCall | None, Wrapper | None, Callee]:
    call = UserCall.of(failure)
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


@rule("gradient-of-array", on=Failure, rank=6)
def gradient_of_array(failure: Failure) -> Mistake | None:
    said = derivatives.OUTPUT.search(failure.text)
    if not (said and failure.says(derivatives.NOT_A_SCALAR)):
        return None
    call, wrapper, callee = _gradient(failure)
    shape, loss = ast.literal_eval(said["shape"]), _loss(callee, wrapper)
    message = f"{_subject(callee)} returns shape {shape}, but `grad` needs one number, of shape ()."
    shapes = failure.shapes.origins if failure.shapes else ()
    origins = [pointer(loss, f"returns shape {shape}"), *shapes, _taken(wrapper)]
    gradients = [w for w in callee.wrappers if w.name in GRADIENTS + JACOBIANS]
    if wrapper and len(gradients) > 1 and shape:
        inner = f"The `{gradients[1].name}` inside gives shape {shape}"
        fix = "For all second derivatives use `jax.hessian`, or `jax.jacfwd` of the gradient."
        return blame(failure, wrapper.span, f"{inner}, but `grad` needs one number.", fix)
    inputs = _differentiated(call, wrapper) if call and wrapper else []
    has_same_shape = len(inputs) == 1 and getattr(inputs[0].value, "shape", None) == shape
    if np.prod(shape) == 1:
        fix = "It holds one number already: take that out with `.squeeze()`."
    elif wrapper and (has_same_shape or loss is None):
        fix = (
            "For the derivative at each element, use `jax.vmap(jax.grad(...))`; for every output "
            "by every input, `jax.jacobian`. If it is a loss, return its `.mean()` or `.sum()`."
        )
        is_alone = call is not None and len(call.arguments) == 1
        return blame(
            failure, wrapper.span if is_alone or not loss else loss.span, message, fix, origins
        )
    else:
        fix = (
            "If it is a loss for each example, return its `.mean()` or `.sum()`. For a derivative "
            "of each element, use `jax.jacobian`."
        )
    return blame(failure, loss, message, fix, origins)


@rule("missing-has-aux", on=Failure, rank=5)
def missing_has_aux(failure: Failure) -> Mistake | None:
    said = derivatives.OUTPUT.search(failure.text)
    if not (said and failure.says(derivatives.NOT_AN_ARRAY)):
        return None
    _, wrapper, callee = _gradient(failure)
    subject, result, parts = _subject(callee), callee.result, display_of(callee.result)
    returns = pointer(result, "the result is returned here")
    if said["start"] == "None":
        span = result.span if result else callee.definition
        message = f"{subject} returns None, but `grad` needs one number."
        return blame(
            failure, span, message, "End it with a `return` of the loss.", [_taken(wrapper)]
        )
    what = {"(": "a tuple", "[": "a list", "{": "a dict"}.get(said["start"], "several values")
    has_aux = wrapper is not None and wrapper.option("has_aux")
    if has_aux or what != "a tuple" or (parts and len(parts) != 2):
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


@rule("no-aux-returned", on=Failure, rank=5)
def no_aux_returned(failure: Failure) -> Mistake | None:
    """Flax and `jacfwd` unpack the result themselves."""
    is_said = failure.says(derivatives.NO_AUX)
    if not (is_said or failure.says(structures.UNPACKING)):
        return None
    _, wrapper, callee = _gradient(failure)
    if not (is_said or (wrapper and wrapper.option("has_aux") is True)):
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


@rule("gradient-unpacked", on=Failure, rank=5)
def gradient_unpacked(failure: Failure) -> Mistake | None:
    """What `grad` and `value_and_grad` return is mixed up."""
    match failure.statement:
        case ast.Assign(targets=[ast.Tuple(elts=names) as target], value=ast.Call() as value):
            written = Expression(value, failure.span.file, frames_of(failure.error))
        case _:
            return None
    if "UNPACK" not in failure.instruction or failure.demand:
        return None
    call = UserCall.at(written)
    if not (wrapper := call.wrapper(*GRADIENTS)):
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
        f"fit `{written.beside(target).text}`."
    )
    if has_value or has_aux:
        return blame(failure, None, message, f"Unpack it as `{gives}`.", [_taken(wrapper)])
    fix = "For the value too, use `value_and_grad`. For a second gradient, give `argnums` a tuple."
    return blame(failure, wrapper.span, message, fix)


@rule("integer-input", on=Failure, rank=6)
def integer_input(failure: Failure) -> Mistake | None:
    if not failure.says(derivatives.INPUT_TYPE):
        return None
    call, wrapper, _ = _gradient(failure)
    said = derivatives.REFUSED_DTYPE.search(failure.text)
    dtype = said[1] if said else "another type"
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
    bases = {defined_as(base)[0] for base in type(leaf.argument.value).__mro__}
    if "equinox" in bases and wrapper.library == "jax" and wrapper.name in GRADIENTS:
        fix = f"Use `eqx.filter_{wrapper.name}`, which differentiates only the float arrays."
        return blame(failure, wrapper, message, fix, origins)
    number = f"`{float(leaf.value)}`" if type(leaf.value) is int else "`dtype=float`"
    fix = f"Make it a float, with {number}."
    if leaf.path:
        fix += f" If it is a count or an id, keep it out of `{leaf.argument.name}`."
    elif floats:
        fix += f" If you mean another argument, give {instead}."
    is_maker = made and (
        isinstance(made.node, ast.Constant) or made.scope.library_of(made.node) in ("jax", "numpy")
    )
    return blame(failure, made.span if made and is_maker else None, message, fix, origins)


def _is_float(value: object) -> bool:
    if isinstance(value, jax.Array | np.ndarray | np.generic):
        return jnp.issubdtype(value.dtype, jnp.inexact)
    return isinstance(value, float | complex)


def _is_discrete(value: object) -> bool:
    return isinstance(value, jax.Array | np.ndarray | np.generic | int) and not _is_float(value)


@rule("discrete-output", on=Failure, rank=6)
def discrete_output(failure: Failure) -> Mistake | None:
    said = derivatives.REFUSED_DTYPE.search(failure.text)
    if not (said and failure.says(derivatives.OUTPUT_TYPE)):
        return None
    _, wrapper, callee = _gradient(failure)
    loss = _loss(callee, wrapper)
    message = f"{_subject(callee)} returns {said[1]}, but this derivative needs a real float."
    fix = (
        "Differentiate a smooth loss in its place. A count or an index changes in steps, so as a "
        "float its gradient would be zero."
    )
    if said[1].startswith("complex"):
        fix = "Return a real number, such as `jnp.abs(z) ** 2`, or pass `holomorphic=True`."
    elif said[1].startswith("float"):
        message = f"{_subject(callee)} returns {said[1]}, but `holomorphic` needs a complex result."
        fix, loss = "Take `holomorphic=True` out.", wrapper.expression if wrapper else None
    return blame(failure, loss, message, fix, [_taken(wrapper)])


@rule("no-such-argnum", on=Failure, rank=6)
def no_such_argnum(failure: Failure) -> Mistake | None:
    call, wrapper, callee = _gradient(failure)
    wrapper, callee = failed_wrapper(failure) or (wrapper, callee)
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


@rule("jvp-arguments", on=Failure, rank=6)
def jvp_arguments(failure: Failure) -> Mistake | None:
    if not (said := derivatives.JVP_ARGUMENTS.search(failure.text)):
        return None
    if "tuples" in said[1]:
        message = (
            "`jax.jvp` takes a tuple of inputs and a tuple of tangents, also for one argument."
        )
        return blame(failure, None, message, "Wrap each in a tuple, as in `(x,), (v,)`.")
    message = "An input and its tangent must be floats of the same dtype."
    return blame(failure, None, message, "Make the input a float, and give its tangent that dtype.")


@rule("while-loop-gradient", on=Failure)
def while_loop_gradient(failure: Failure) -> Mistake | None:
    """The error is raised on the way back, long after the line of the loop has run."""
    if not failure.says(derivatives.WHILE_LOOP):
        return None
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


@rule("no-derivative", on=Failure, rank=6)
def no_derivative(failure: Failure) -> Mistake | None:
    if not (said := derivatives.NO_RULE.search(failure.text)):
        return None
    what = "A callback runs outside JAX" if "callback" in said[0] else "An operation lacks a rule"
    fix = (
        "Give it a derivative with `jax.custom_jvp`. If no gradient should pass through it, put "
        "`jax.lax.stop_gradient` around its inputs."
    )
    return blame(failure, failure.forward_span, f"{what}, so JAX has no derivative for it.", fix)


@rule("torch-autograd", on=Failure, rank=0)
def torch_autograd(failure: Failure) -> Mistake | None:
    return habits.mistake_of(failure, "differentiation")

"""Crime 8: the shapes in an operation do not fit. The shape tracker has the explanation."""

from __future__ import annotations

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import models
from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.call_wording import blame
from jaxcrimes.diagnosis.observers.training.observer import LibraryCall
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, rule
from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.errors.failure import Failure, ShapeExplanation
from jaxcrimes.evidence.errors.missing_maps import MissingMap, missing_map
from jaxcrimes.source import defined_as, package_of, peek_locals

_ARRAYS = (jax.Array, np.ndarray)
_FOR_CLASSES = "softmax_cross_entropy_with_integer_labels"
_FOR_ROWS = ("softmax_cross_entropy", "safe_softmax_cross_entropy")


@rule("shapes-differ", on=Failure, evidence=Evidence.FAMILY)
def shapes_differ(failure: Failure) -> Mistake | None:
    if (shapes := failure.shapes) is None or failure.demand:
        return None
    if shapes.rule == "other-shapes" and _refuses_an_option(failure):
        return None
    # In a kata the caller is ours, and the answer must not be run again.
    if failure.may_be_static and (found := missing_map(failure)):
        return _needs_a_map(failure, found, shapes)
    fix = shapes.suggestion or FOLLOW_THE_SHAPE
    return Mistake(failure.span, shapes.message, fix, shapes.origins)


def _needs_a_map(failure: Failure, found: MissingMap, shapes: ShapeExplanation) -> Mistake:
    call, first = found.call, found.mapped[0].leaves[0]
    given = [each for each in call.arguments if not each.is_receiver]
    positional = [each for each in given if each.position is not None]
    function = name = call.called.text
    if named := [f"{each.parameter}={_code(each)}" for each in given if each.position is None]:
        function = f"functools.partial({function}, {', '.join(named)})"
    axes = tuple(0 if any(each is m for m in found.mapped) else None for each in positional)
    options = f", in_axes={axes}" * (None in axes)
    message = (
        f"`{name}` is written for one example, and `{first.name}` has a batch axis: its shape is "
        f"{first.value.shape}, and the call traces with {first.value.shape[1:]}."
    )
    fix = (
        f"Map over the batch: `jax.vmap({function}{options})({', '.join(map(_code, positional))})`."
    )
    fix += " That gives a number for each example." * (found.results == [()])
    message += f" As it is, {shapes.message}"
    return blame(failure, call.span, message, fix, shapes.origins)


def _code(argument: Argument) -> str:
    return argument.expression.text if argument.expression else argument.name


@message_rule("initialiser-for-a-matrix", models.NEEDS_A_MATRIX, evidence=Evidence.VALUES)
def initialiser_for_a_matrix(failure: Failure) -> Mistake:
    shapes = (peek_locals(frame).get("shape") for frame in reversed(failure.inner_frames))
    shape = next((f"shape {tuple(s)}" for s in shapes if isinstance(s, tuple | list)), "fewer")
    option = _refused_initialiser(failure)
    message = (
        f"{f'`{option}`' if option else 'This'} is an initialiser for a matrix, which needs two "
        f"axes, and it is asked for {shape}."
    )
    start = "ones" if option == "scale_init" else "zeros"
    fix = f"Use `jax.nn.initializers.{start}`, or `normal()` for random values."
    return Mistake(failure.span, message, fix + " Keep this one for the kernel." * bool(option))


def _refused_initialiser(failure: Failure) -> str:
    """The option of Flax's layer, for one of its vectors, whose function is running."""
    running = {frame.f_code for frame in failure.inner_frames}
    for frame in failure.inner_frames:
        variables = peek_locals(frame) if package_of(frame) == "flax" else {}
        options = getattr(variables.get("self"), "__dict__", {}) | variables
        for name in ("scale_init", "bias_init"):
            if getattr(options.get(name), "__code__", None) in running:
                return name
    return ""


def _refuses_an_option(failure: Failure) -> bool:
    """The tracker went by a word such as "matrix", and the error quotes a word from the call."""
    call = failure.user_call
    words = [each.value for each in call.arguments if type(each.value) is str] if call else []
    return any(word.isalpha() and repr(word) in failure.text for word in words)


torch_shapes = habits.habit_rule("torch-shapes", "shape-mismatch")


@rule("labels-for-another-loss", on=Failure, evidence=Evidence.CAUSE)
def labels_for_another_loss(failure: Failure) -> Mistake | None:
    """Optax's own frame has the two arrays, also where the call computes them."""
    loss = next((frame for frame in failure.inner_frames if package_of(frame) == "optax"), None)
    if loss is None or failure.demand or not (call := failure.user_call):
        return None
    return _other_labels(call, loss.f_code.co_name, peek_locals(loss))


@rule("labels-broadcast-in-a-loss", on=LibraryCall)
def labels_broadcast_in_a_loss(running: LibraryCall) -> Mistake | None:
    """Class numbers in a column, or as many as there are classes, raise nothing."""
    return _other_labels(running.call, defined_as(running.call.function)[1], {})


def _other_labels(call: UserCall, loss: str, inside: dict[str, object]) -> Mistake | None:
    given = {each.parameter: each.value for each in call.arguments if hasattr(each.value, "shape")}
    logits, labels = ((inside | given).get(name) for name in ("logits", "labels"))
    if not (isinstance(logits, _ARRAYS) and isinstance(labels, _ARRAYS)) or call.argument("axis"):
        return None
    shape, scores = labels.shape, logits.shape
    if not scores or scores[-1] < 2:
        return None
    argument = call.argument("labels")
    name = argument.name if argument else "labels"
    is_integer = np.dtype(labels.dtype).kind in "iu"
    if loss == _FOR_CLASSES and shape == scores:
        takes, has = "one class number", "a row as long as the logits', like one-hot labels"
        fix = f"Use `optax.{_FOR_ROWS[0]}`, or pass `{name}.argmax(-1)`."
    elif loss in _FOR_ROWS and is_integer and shape in (scores[:-1], (*scores[:-1], 1)):
        takes, has = f"a row of {scores[-1]} probabilities", "one integer"
        fix = f"Use `optax.{_FOR_CLASSES}`"
        fix += "." if shape == scores[:-1] else f", with `{name}[..., 0]`."
    else:
        return None
    return Mistake(
        call.span,
        f"`{loss}` takes {takes} for each example. `{name}` has shape {shape}, which is {has}.",
        fix,
        argument.whole.origins() if argument else (),
    )

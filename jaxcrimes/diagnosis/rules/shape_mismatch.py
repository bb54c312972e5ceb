"""Crime 8: the shapes in an operation do not fit. The shape tracker has the explanation."""

from __future__ import annotations

import jax
import numpy as np

from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.observers.training.observer import LibraryCall
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.errors.failure import Failure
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
    fix = shapes.suggestion or FOLLOW_THE_SHAPE
    return Mistake(failure.span, shapes.message, fix, shapes.origins)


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

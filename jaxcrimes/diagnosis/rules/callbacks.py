"""Crime 28: a callback is promised to be what it is not, or is transformed without a rule."""

from __future__ import annotations

import ast
from collections.abc import Callable

from jaxcrimes._jax_compat.messages import callbacks
from jaxcrimes.diagnosis.call_wording import blame, counted, kind_of, pointer
from jaxcrimes.diagnosis.observers.callbacks import DroppedCallback
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.effects import has_effect
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import uses_of
from jaxcrimes.evidence.code.wrappers import callee_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.programs.callbacks import IO, PURE, Callback, traced_callbacks
from jaxcrimes.source import UNKNOWN, Span

_SEQUENTIAL = '`vmap_method="sequential"`'
_WHOLE_BATCH = ("expand_dims", "broadcast_all", "legacy_vectorized")
_DESCRIPTION = "result_shape_dtypes"


def _at_callback(
    failure: Failure, fits: Callable[[Callback], bool], message: str, fix: str
) -> Mistake:
    """A mistake on the callback that failed. If several fit, they are all pointed to."""
    if failure.called in (PURE, IO):
        return blame(failure, None, message, fix)
    spans = list(dict.fromkeys(each.span for each in traced_callbacks() if fits(each)))
    reached = failure.forward_span
    spans = [span for span in spans if reached and span.line == reached.line] or spans
    if len(spans) != 1:
        suspects = (pointer(span, "it may be this callback") for span in spans)
        return blame(failure, None, message, fix, suspects)
    return blame(failure, spans[0], message, fix)


@record_rule("callback-result-shape", callbacks.RESULT_SHAPE, evidence=Evidence.CAUSE)
def callback_result_shape(failure: Failure, said: callbacks.WrongShape) -> Mistake:
    def fits(callback: Callback) -> bool:
        return [each.shape for each in callback.results[said.at :][:1]] == [said.described]

    message = f"The callback returned shape {said.returned}, and JAX expects {said.described}."
    if any(fits(each) and each.vmap_method in _WHOLE_BATCH for each in traced_callbacks()):
        message += " Under `vmap`, this `vmap_method` hands it the whole batch in one call."
        fix = f"For a function of one example, pass {_SEQUENTIAL}. Describe one example's result."
    else:
        fix = (
            f"Describe what it returns, as `jax.ShapeDtypeStruct({said.returned}, dtype)`. If that "
            "shape depends on the data, pad the result to a fixed one."
        )
    return _at_callback(failure, fits, message, fix)


@record_rule("callback-result-dtype", callbacks.RESULT_DTYPE, evidence=Evidence.CAUSE)
def callback_result_dtype(failure: Failure, said: callbacks.WrongDtype) -> Mistake:
    def fits(callback: Callback) -> bool:
        return [str(each.dtype) for each in callback.results[said.at :][:1]] == [said.described]

    message = f"The callback returned {said.returned}, and JAX expects {said.described}."
    fix = (
        f"Describe the result as {said.returned}, or convert it inside the callback with "
        f'`np.asarray(result, "{said.described}")`.'
    )
    return _at_callback(failure, fits, message, fix)


@record_rule("callback-result-count", callbacks.RESULT_COUNT, evidence=Evidence.CAUSE)
def callback_result_count(failure: Failure, said: callbacks.WrongCount) -> Mistake:
    message = (
        f"The callback returned {counted(said.returned, 'value')}, and its second argument "
        f"describes {said.described}."
    )
    if not said.returned:
        fix = "Return the result. To call it only for its effect, use `jax.debug.callback`."
    elif not said.described:
        fix = "Return nothing, or put a `jax.ShapeDtypeStruct` for each value in place of `None`."
    else:
        fix = (
            "Give a tuple with one `jax.ShapeDtypeStruct` for each value. Each item of a list "
            "counts as a value, so return one array as `np.asarray(items)`."
        )
    return _at_callback(failure, lambda each: len(each.results) == said.described, message, fix)


@rule("callback-description", on=Failure, evidence=Evidence.CAUSE)
def callback_description(failure: Failure) -> Mistake | None:
    if failure.says(callbacks.WIDE_RESULT):
        message = "The result is described with 64 bits, which are off in this program."
        return blame(failure, None, message, "Describe it with 32. JAX narrows what is returned.")
    if failure.says(callbacks.TOO_FEW_ARGUMENTS):
        message = "The function got too few arguments. A callback's second one is not passed on."
        fix = "Put a `jax.ShapeDtypeStruct` for the result second, and the arguments after it."
        return _at_callback(failure, lambda each: bool(each.results), message, fix)
    call = failure.user_call if failure.called in (PURE, IO) else None
    given = call.argument(_DESCRIPTION) if call else None
    lacking = failure.error.name if isinstance(failure.error, AttributeError) else None
    if given is None or lacking not in ("shape", "dtype"):
        return None
    message = "A callback's second argument must give both the shape and the dtype of its result."
    fix = "Pass `jax.ShapeDtypeStruct(shape, dtype)` there, and the function's arguments after it."
    return blame(failure, given.expression, message, fix)


@message_rule("callback-argument", callbacks.NOT_AN_ARRAY, evidence=Evidence.CAUSE)
def callback_argument(failure: Failure) -> Mistake:
    given = failure.user_call.arguments[2:] if failure.user_call else ()
    odd = (
        f" `{leaf.name}` is {kind_of(leaf.value)}."
        for each in given
        if each.parameter not in ("vmap_method", "sharding")
        for leaf in each.leaves
        if not (hasattr(leaf.value, "shape") or isinstance(leaf.value, int | float | complex))
        if leaf.value is not UNKNOWN
    )
    message = "A callback's arguments pass through JAX, so they must be arrays or numbers."
    fix = "Bind anything else to the function first, with `functools.partial` or a `lambda`."
    return blame(failure, None, message + next(odd, ""), fix)


@record_rule("differentiated-callback", callbacks.NO_DERIVATIVE)
def differentiated_callback(failure: Failure, said: callbacks.Kind) -> Mistake:
    fix = "If no gradient should pass through it, put `jax.lax.stop_gradient` around its inputs. "
    if said.is_io:
        fix += "To log values, use `jax.debug.callback`, which needs no derivative."
    else:
        fix += "Otherwise wrap the call in a function, and give that a `jax.custom_jvp` rule."
    message = "A callback runs outside JAX, so JAX has no derivative for it."
    return _at_callback(failure, lambda each: (each.name == IO) == said.is_io, message, fix)


@message_rule("mapped-callback", callbacks.NO_VMAP_METHOD, callbacks.ORDERED_UNDER_VMAP)
def mapped_callback(failure: Failure) -> Mistake:
    if failure.says(callbacks.ORDERED_UNDER_VMAP):
        message = "This callback is to run in order, and the examples of a `vmap` have no order."
        fix = "Drop `ordered=True`, or replace the `vmap` with `jax.lax.map`."
        return _at_callback(failure, lambda each: each.is_ordered, message, fix)
    message = "`vmap` cannot look into a callback, and must be told how to hand it a batch."
    fix = (
        f"Pass {_SEQUENTIAL}, which calls it once for each example. If the function treats leading "
        'axes as a batch, `"broadcast_all"` calls it once for all.'
    )
    return _at_callback(failure, lambda e: e.name == PURE and not e.vmap_method, message, fix)


@message_rule("repeated-callback", callbacks.MAPPED_CONDITION, callbacks.RECOMPUTED)
def repeated_callback(failure: Failure) -> Mistake:
    message = "An `io_callback` must run exactly as often as it is written to. "
    if failure.says(callbacks.RECOMPUTED):
        message += "`jax.checkpoint` would run it again on the way back."
        fix = "Move it out of the checkpointed function."
    else:
        message += "Under `vmap`, a branch or a loop's body runs for all examples if one needs it."
        fix = "Replace the `vmap` with `jax.lax.map`, which takes one example at a time."
    fix += " If extra calls do no harm, use `jax.debug.callback`, or `pure_callback` for a result."
    return _at_callback(failure, lambda each: each.name == IO, message, fix)


@rule("callback-never-runs", on=DroppedCallback)
def callback_never_runs(dropped: DroppedCallback) -> Mistake | None:
    """A result that one caller happens not to need is no mistake, unless an effect goes with it."""
    span = dropped.callback.span
    path = statement_path(span)
    is_discarded = [type(node) for node in path] == [ast.Call, ast.Expr]
    called = Scope.at(span).api_name(next(iter(path), None))
    if is_discarded and called in ("error_if", "branched_error_if"):
        message = "This check never runs. It is a pure callback, and nothing uses its result."
        return Mistake(span, message, f"Go on with what it returns, as in `x = {called}(x, ...)`.")
    if called != PURE:  # It is some other library's, which knows what it is doing.
        return None
    is_certain = is_discarded or not dropped.callback.results
    # A gradient may not need a value that the code does go on to compute with.
    uses = uses_of(dropped.callback.stack)
    is_used = dropped.callback.has_derivative_rule or not all(use.is_handed_on for use in uses)
    if not is_certain and (is_used or not _calls_for_effect(span)):
        return None
    return Mistake(
        span,
        "This callback never runs. `pure_callback` promises that only the result matters, and "
        "nothing uses one, so JAX leaves the call out.",
        "For an effect, use `jax.experimental.io_callback`, which takes the same arguments.",
        is_certain=is_certain,
    )


def _calls_for_effect(span: Span) -> bool:
    node = next(iter(statement_path(span)), None)
    call = UserCall.at(Expression(node, span.file)) if isinstance(node, ast.Call) else None
    given = call.argument("callback") if call else None
    syntax = callee_of(given.expression).syntax if given and given.expression else None
    return syntax is not None and has_effect(*syntax)

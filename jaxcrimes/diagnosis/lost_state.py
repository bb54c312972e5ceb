"""Whether state that a program drops or makes anew is a mistake: the silent part of crime 26."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.results import feeds_back, is_waited_for
from jaxcrimes.diagnosis.observers.timing.stopwatches import stopwatch_around
from jaxcrimes.diagnosis.observers.training.copied_models import ChangedCopy
from jaxcrimes.diagnosis.observers.training.observer import FreshState, Kind, LostState
from jaxcrimes.diagnosis.rule import Mistake
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.models import Job
from jaxcrimes.evidence.code.scope import method_name, quote
from jaxcrimes.evidence.code.syntax import loop_around, names_in, statement_path
from jaxcrimes.source import (
    Function,
    Origin,
    Span,
    bindings_in,
    bound_names,
    enclosing_nodes,
    enclosing_scopes,
    outer_names,
    returned_expression,
)

# What the state is called, and what its loss does.
_LOSSES = {
    Kind.PARAMETERS: ("the updated parameters", "Every step starts from the same ones"),
    Kind.UPDATES: ("the updates", "The parameters never get them"),
    Kind.OPTIMISER: ("the optimiser's new state", "Its averages and its step count never move"),
    Kind.STATISTICS: ("the model's new state", "Its running statistics never move"),
}


def _called(span: Span) -> str:
    node = statement_path(span)[0]
    return quote(getattr(node, "func", node))


def _repeat_note(repeated: Span, blamed: Span) -> tuple[Origin, ...]:
    note = "a loop runs it again and again from here"
    return () if repeated.line == blamed.line else (Origin(repeated.file, repeated.line, note),)


def dropped(lost: LostState) -> Mistake | None:
    state, span = lost.state, lost.state.lost_at
    if span is None or not _matters(lost):
        return None
    if state.kind is Kind.ABSENT_STATISTICS:
        return Mistake(
            span,
            '"batch_stats" may change here, and is not among the variables. So Flax makes it anew '
            "in every call, and the running statistics never build up.",
            'Pass the last call\'s "batch_stats" in, beside "params".',
            _repeat_note(lost.repeated, span),
            may_be_meant=True,
        )
    what, harm = _LOSSES[state.kind]
    where = "this line throws that away"
    fix = "Assign it to the name that the next step reads."
    if state.name:
        where = f"this puts that in `{state.name}`, which the next step never gets"
    if span != lost.repeated:
        fix = "Keep it, return it from this function, and pass it in at the next step."
    if state.kind is Kind.UPDATES:
        fix = "Apply them, with `params = optax.apply_updates(params, updates)`."
    origins = _repeat_note(lost.repeated, span)
    if state.source.line != span.line:
        origins += (Origin(state.source.file, state.source.line, "the new state is made here"),)
    message = f"{_called(span)} changes nothing in place. It returns {what}, and {where}. {harm}."
    if returned := _return_without(state.name, span):
        origins += (Origin(span.file, span.line, f"the new `{state.name}` is made here"),)
        span = Span.of_node(span.file, returned)
        message = f"`{state.name}` holds {what}, and this does not return it. {harm}."
        fix = f"Return `{state.name}` too, and pass it in at the next step."
    return Mistake(span, message, fix, origins, may_be_meant=True)


def _return_without(name: str, span: Span) -> ast.expr | None:
    """A call that rebinds its own input is right, and the function's `return` is what is wrong."""
    function = enclosing_scopes(span)[0]
    is_rebound = name in names_in(statement_path(span)[0]) and not loop_around(span)
    return returned_expression(function) if is_rebound and isinstance(function, Function) else None


def _matters(lost: LostState) -> bool:
    """Steps are also run to warm up, to be timed, and for the loss that they report."""
    span, kind = lost.repeated, lost.state.kind
    if kind in (Kind.STATISTICS, Kind.ABSENT_STATISTICS):
        return lost.trains and not lost.is_kept_elsewhere
    if feeds_back(span, span) or _stores_outside(lost) or not (loop := loop_around(span)):
        return True
    return kind is not Kind.OPTIMISER and not lost.is_kept_elsewhere and not _is_timed(span, loop)


def _is_timed(span: Span, loop: ast.AST) -> bool:
    """A benchmark waits for its results, or times one and the same call."""
    is_same = names_in(statement_path(span)[0]).isdisjoint(bound_names(loop))
    call = Expression(statement_path(span)[0], span.file)  # type: ignore[arg-type]
    return is_waited_for(span) or (is_same and stopwatch_around(call, False) is not None)


def _stores_outside(lost: LostState) -> bool:
    """Whether the step keeps its progress in an object or a global, and not in its result."""
    step = enclosing_scopes(lost.state.lost_at or lost.repeated)[0]
    if lost.state.lost_at == lost.repeated or not isinstance(step, Function):
        return False
    stores = (each for each in bindings_in(step) if isinstance(each.target, ast.Attribute))
    return bool(outer_names(step)) or any(stores)


def made_anew(fresh: FreshState) -> Mistake | None:
    """A sweep of single steps starts afresh on purpose, and so does a reset under an `if`."""
    for node in enclosing_nodes(fresh.made):
        if isinstance(node, ast.For | ast.While | Function):
            break
        if isinstance(node, ast.If | ast.IfExp | ast.BoolOp):
            return None
    if loop_around(fresh.repeated) and not _carries_on(fresh):
        return None
    what = "the optimiser's state" if fresh.job is Job.START else "the parameters"
    origins = _repeat_note(fresh.repeated, fresh.made)
    if fresh.used.line not in (fresh.made.line, fresh.repeated.line):
        origins += (Origin(fresh.used.file, fresh.used.line, "one update is all that it gets"),)
    return Mistake(
        fresh.made,
        f"{_called(fresh.made)} makes {what} anew for every step, so nothing that one step adds "
        "to it reaches the next.",
        "Make it once, before the loop, and hand each step's new state to the next.",
        origins,
        may_be_meant=True,
    )


def _carries_on(fresh: FreshState) -> bool:
    """Whether the loop trains one model on, by assignment or, with NNX, in place."""
    call, loop = statement_path(fresh.repeated)[0], loop_around(fresh.repeated)
    update = statement_path(fresh.used)
    if isinstance(update[-1], ast.Expr) and method_name(update[0]) == "update" and loop:
        models = [each for each in getattr(call, "args", ())[:1] if isinstance(each, ast.Name)]
        return bool(models) and names_in(models[0]).isdisjoint(bound_names(loop))
    return feeds_back(fresh.repeated, fresh.repeated)


def changed_copy(change: ChangedCopy) -> Mistake | None:
    call = change.call
    if change.kinds.isdisjoint({"Param", "OptState"}) and not loop_around(call.span):
        return None  # One call may well not care for its statistics or its keys.
    wrapper = call.wrapper("jit")
    if wrapper and wrapper.library != "jax":
        return None
    span = wrapper.span if wrapper else call.span
    names = " and ".join(f"`{name}`" for name in change.names)
    notes = ((change.changed_at, "this changes only a copy"), (call.span, "it is called here"))
    return Mistake(
        span,
        f"`jax.jit` gives `{call.name}` a copy of {names}. What it changes there "
        f"({', '.join(sorted(change.kinds))}) is not returned, so it is lost after every call.",
        "Use `nnx.jit`, which writes the changes back to your objects; or return the new state.",
        tuple(Origin(at.file, at.line, note) for at, note in notes if at and at.line != span.line),
        may_be_meant=True,
    )

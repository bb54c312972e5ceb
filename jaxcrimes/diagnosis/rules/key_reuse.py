"""Crime 10: one key is drawn from, or split, twice."""

from __future__ import annotations

import ast

from jax import errors

from jaxcrimes.diagnosis.observers.keys import KeyRepeat
from jaxcrimes.diagnosis.observers.results import (
    feeds_back,
    feeds_next_pass,
    has_other_inputs,
    is_reduced,
    is_summarised,
    is_thrown_away,
    is_timed,
    is_waited_for,
)
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.ingredients import expression_at
from jaxcrimes.evidence.code.scope import Scope, contains, quote, root_name
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import (
    is_in_branch,
    is_loop_body,
    loop_around,
    names_in,
    statement_path,
)
from jaxcrimes.evidence.code.uses import Use, uses_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Origin, Span, bindings_in, bound_names, enclosing_scopes

_FRESH_KEY = (
    "Make a fresh key for each use, with `key, subkey = jax.random.split(key)` or "
    "`jax.random.fold_in(key, step)`."
)
_ONE_PART = "random_split", (1,)
_SHOWING = ("logging", "matplotlib")
_COMPARISONS = ("allclose", "isclose", "array_equal", "equal")


@rule("consumed-key", on=Failure)
def consumed_key(failure: Failure) -> Mistake | None:
    """JAX's own checker is switched on, and has raised."""
    if not isinstance(failure.error, errors.KeyReuseError):
        return None
    message = "This uses a random key that has been used before, so it repeats the same bits."
    return on_failing_line(failure, message, "Split the key first, and use each part once.")


@rule("seed-in-loop", on=KeyRepeat)
def seed_in_loop(repeat: KeyRepeat) -> Mistake | None:
    """Starting again from one seed asks for the same numbers, unless each pass is a next step."""
    stack = repeat.second.stack
    if not repeat.seeded_again or repeat.first.stack != stack:
        return None
    site, seeded = (next(filter(loop_around, each), None) for each in (stack, repeat.seeded_again))
    if site is None or seeded is None or loop_around(site) is not loop_around(seeded):
        return None
    # With other inputs each time, and no feedback, it may be a fixed random feature.
    is_idle = not has_other_inputs((site,), (site,)) and not is_thrown_away(site, in_loop=True)
    is_step = is_idle or repeat.second.in_gradient or feeds_back(site, site)
    if not (feeds_next_pass(site) or (repeat.seed_is_compiled_in and is_step)):
        return None
    return Mistake(
        repeat.seeded_again[0],
        "The key is made from the same seed on every pass, so every pass gets the same numbers.",
        "Make one key before the loop, and give each pass a part of it, from `jax.random.split`.",
        _origins({site: "each pass runs this"}, repeat.seeded_again[0]),
        may_be_meant=True,
    )


@rule("repeated-key", on=KeyRepeat)
def repeated_key(repeat: KeyRepeat) -> Mistake | None:
    first, second = repeat.first.stack, repeat.second.stack
    if repeat.seeded_again or not first or not second:
        return None
    if first == second and repeat.first.operation != repeat.second.operation:
        return None  # What a library does within one call is its own business.
    pairs = zip(reversed(first), reversed(second), strict=False)
    in_loop = _repeating_line(second, repeat.in_one_program)
    earlier, later = next(((a, b) for a, b in pairs if a != b), (in_loop, in_loop))
    if _is_on_purpose(repeat, earlier, later):
        return None
    calls = earlier, later
    notes = {earlier: "the key is first used here", second[0]: "the numbers are drawn here"}
    if first[0] == second[0] != later and (key := _key_never_replaced(second[0])):
        notes[later], later = "the key is used again from here", second[0]
        message = f"Every call draws from {key}, and nothing here replaces it: the numbers repeat."
        fix = _FRESH_KEY
    elif repeat.first.is_folded != repeat.second.is_folded:
        message = (
            f"This uses the same random key as line {earlier.line}: `fold_in(key, n)` is the very "
            "key `split(key)[n]`."
        )
        fix = "Make all of one key's new keys in one way: with one `split`, or with `fold_in`."
    else:
        message, fix = _wording(earlier, later)
    # One function that is run twice from one key may be meant to see the same numbers.
    is_rerun = first[0] == second[0] and not repeat.in_one_program and not _is_direct(later)
    is_mixed = feeds_back(*calls) or any(_meetings(*calls)) or repeat.second.in_gradient
    origins = _origins(notes, later)
    return Mistake(
        later, message, fix, origins, may_be_meant=True, is_certain=is_mixed or not is_rerun
    )


def _origins(notes: dict[Span, str], blamed: Span) -> tuple[Origin, ...]:
    return tuple(Origin(at.file, at.line, note) for at, note in notes.items() if at != blamed)


def _wording(earlier: Span, later: Span) -> tuple[str, str]:
    split_first, split_now = (_called_at(span) == "split" for span in (earlier, later))
    if earlier == later:
        fix = "Keep one of the parts, and split that on the next pass." if split_now else _FRESH_KEY
        return "Every pass uses the same random key here, so every pass gets the same numbers.", fix
    if split_first:
        outcome = "it gets the same parts" if split_now else "its numbers are not independent"
        return (
            f"This uses a key that line {earlier.line} has already split, so {outcome}.",
            f"Use one of the parts from line {earlier.line} here, and each part only once.",
        )
    if split_now:
        return (
            f"This splits a key that line {earlier.line} has already spent, so its parts are not "
            "independent of that line's numbers.",
            f"Split the key before line {earlier.line}, and give that line one of the parts.",
        )
    message = f"This uses the same random key as line {earlier.line}, so it repeats those bits."
    return message, _FRESH_KEY


def _called_at(span: Span) -> str:
    return Scope.at(span).api_name(next(iter(statement_path(span)), None))


def _key_argument(span: Span) -> ast.expr | None:
    call = next(iter(statement_path(span)), None)
    if not isinstance(call, ast.Call):
        return None
    named = [keyword.value for keyword in call.keywords if keyword.arg == "key"]
    return next(iter(named + call.args * _is_direct(span)), None)


def _is_direct(span: Span) -> bool:
    """Whether the call is to a function of `jax.random` itself."""
    call = next(iter(statement_path(span)), None)
    return bool(_called_at(span)) and Scope.at(span).library_of(call) == "jax"


def _repeating_line(stack: Stack, in_one_program: bool) -> Span:
    """The innermost line in a loop that does not renew the key there."""
    key = _key_argument(stack[0])
    history = [each.node for each in expression_at(key, stack).history()] if key else []
    for span in stack:
        loop = loop_around(span)
        read_in_loop = {name for node in history if contains(loop, node) for name in names_in(node)}
        if loop and read_in_loop.isdisjoint(bound_names(loop, nested=True)):
            return span
        if in_one_program and is_loop_body(span):
            return span
    return stack[0]


def _key_never_replaced(draw: Span) -> str | None:
    """A global, or an object's attribute, that a function draws from: no caller can mend that."""
    key, functions = _key_argument(draw), enclosing_scopes(draw)[:-1]
    if not functions or not isinstance(key, ast.Name | ast.Attribute):
        return None
    bindings = bindings_in(functions[-1], nested=True)
    is_a_local = any(b.name == root_name(key) and not b.is_parameter for b in bindings)
    is_replaced = any(binding.name == ast.unparse(key) for binding in bindings)
    return None if is_a_local or is_replaced else quote(key)


def _is_on_purpose(repeat: KeyRepeat, earlier: Span, later: Span) -> bool:
    first, second = repeat.first.stack, repeat.second.stack
    # `split(key, 1)` is `fold_in(key, 0)`, and a key may be both drawn from and folded into.
    if repeat.second.draw == _ONE_PART != repeat.first.draw and _called_at(first[0]) != "split":
        return True
    if first[0] != second[0] and all(any(map(is_in_branch, stack)) for stack in (first, second)):
        return True
    # With no loop of the user's, a library repeats the call, as an optimiser does its objective.
    is_called_back = earlier == later and not (repeat.in_one_program or loop_around(later))
    if is_timed(first + second) or (is_called_back and is_summarised(second[:-1])):
        return True
    meetings = _meetings(earlier, later)
    if meetings and all(_compares(*pair) for pair in meetings):
        return True
    if first[0] != second[0] or _is_direct(later) or (repeat.in_one_program and earlier == later):
        return False
    return _is_a_fair_repeat(repeat, earlier, later, meetings)


def _is_a_fair_repeat(
    repeat: KeyRepeat, earlier: Span, later: Span, meetings: list[tuple[Use, Use]]
) -> bool:
    """One function is called twice with one key: to time it, transform it or score other inputs."""
    first, second = repeat.first, repeat.second
    if first.draw != second.draw or feeds_back(earlier, later):
        return False
    if first.transformations != second.transformations:
        return True
    if not has_other_inputs(*_calls_of_one_function(first.stack, second.stack, later)):
        return is_thrown_away(earlier, earlier == later) or is_waited_for(later)
    if earlier == later and second.in_gradient:
        return False  # A training step, which may change its model in place.
    joins = {use.operator for use, _ in meetings}
    if joins & {ast.Sub, ast.Div, ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.NotEq}:
        return True
    is_scored_apart = is_reduced((later,), most_steps=1) and not joins & {
        ast.Add,
        ast.Mult,
        ast.MatMult,
    }
    return is_scored_apart or is_summarised(second.stack[: second.stack.index(later)])


def _calls_of_one_function(first: Stack, second: Stack, repeated: Span) -> tuple[Stack, Stack]:
    """Each stack, from its call of the function that both uses are in."""
    differing = (at for at, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    at = next(differing, None)
    return ((repeated,), (repeated,)) if at is None else (first[at:], second[at:])


def _meetings(earlier: Span, later: Span) -> list[tuple[Use, Use]]:
    """Where what came of one result is first put together with what came of the other."""
    of_earlier = {(use.node, use.callers): use for use in reversed(uses_of((earlier,)))}

    def other(use: Use) -> Use | None:
        found = of_earlier.get((use.node, use.callers))
        is_apart = found and found.operand is not use.operand
        return found if is_apart and not use.is_handed_on and use.library not in _SHOWING else None

    of_later = [] if earlier == later else uses_of((later,), until=lambda use: bool(other(use)))
    return [(found, use) for use in of_later if (found := other(use)) and use.called != "print"]


def _compares(one: Use, other: Use) -> bool:
    """A test for equality, or a choice between the two by something else."""
    if one.called in ("where", "select") and isinstance(one.node, ast.Call) and one.node.args:
        condition = one.node.args[0]
        return condition is not one.operand and condition is not other.operand
    return one.operator is ast.Eq or one.called in _COMPARISONS or one.called.startswith("assert")

"""Crime 22: an array is used after its buffer was donated, or is donated twice."""

from __future__ import annotations

import ast
import itertools

import jax

from jaxcrimes._jax_compat.messages import values
from jaxcrimes.diagnosis.call_wording import (
    blame,
)
from jaxcrimes.diagnosis.rule import Mistake, message_rule
from jaxcrimes.evidence.code.arguments import Leaf, UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.donations import donated_arguments, donation_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import leaves_on_line
from jaxcrimes.evidence.programs.copies import is_deleted
from jaxcrimes.source import Origin, bound_names


def _called(call: UserCall) -> str:
    """As the call spells it, since a jitted lambda has no name of its own."""
    function = call.expression.beside(call.expression.node.func)  # type: ignore[attr-defined]
    return call.name if isinstance(function.node, ast.Call) else function.text


def _copy_of(kept: Expression) -> str:
    if isinstance(kept.value, jax.Array):
        return f"`jnp.copy({kept.text})`"
    return f"`jax.tree.map(jnp.copy, {kept.text})`"


@message_rule("used-after-donation", values.DELETED)
def used_after_donation(failure: Failure) -> Mistake | None:
    if not isinstance(failure.expression, ast.expr):
        return None
    span, used, leaf = failure.span, failure.code(failure.expression), ""
    for each in [each for each in leaves_on_line(failure) if is_deleted(each.value)][:1]:
        used, leaf = each.argument.expression or used, each.name
    subject = f"`{leaf}`" if leaf else "An array on this line"
    if (donation := donation_of(used)) is None:
        return Mistake(
            span,
            f"{subject} has no buffer any more: it was donated to a jitted call, or deleted.",
            "Use what that call returned, or copy the array before the call with `jnp.copy`.",
        )
    call, given = donation.call, donation.argument.name
    donated = call.expression.origin(f"`{_called(call)}` takes the buffers of `{given}` here")
    if alias := donation.alias:
        return Mistake(
            alias.span,
            f"This keeps the same arrays as `{given}`, not a copy. `{_called(call)}` then donates "
            f"them, so {subject if leaf else 'they'} cannot be read on line {span.line}.",
            f"Keep a copy, as in {_copy_of(alias)}.",
            (donated, Origin(span.file, span.line, "the deleted array is read here")),
        )
    statement = statement_path(call.span)[-1]
    if call.span.line == span.line and given not in bound_names(statement):
        when = "on an earlier pass of this line"
        fix = (
            f"Give the result the name `{given}`, so that the next call gets the new arrays. If "
            "every call should start from the same ones, do not donate them."
        )
    else:
        when = f"on line {call.span.line}"
        fix = (
            f"Use what `{_called(call)}` returned. If you need the old values, read or copy them "
            "before the call, or do not donate them."
        )
    message = f"{subject} was donated to `{_called(call)}` {when}, which deleted it."
    return blame(failure, None, message, fix, [donated])


@message_rule("donated-twice", values.DONATED_TWICE, values.DONATED_AND_USED)
def donated_twice(failure: Failure) -> Mistake:
    is_twice = failure.says(values.DONATED_TWICE)
    outcome = "donates it twice" if is_twice else "donates it and reads it too"
    call = failure.user_call
    if call is None or (pair := _same_array(call)) is None:
        message = f"One array occurs twice among the arguments, so the call {outcome}."
        return blame(failure, None, message, "Make one of the two a copy, with `jnp.copy`.")
    first, second = pair
    shared = _second_naming(first, second)
    names = f"`{first.name}` and `{second.name}` are one array"
    if first.name == second.name:
        names, shared = f"`{first.name}` is passed twice", second.argument.expression
    fix = f"Make one of the two a copy, as in {_copy_of(shared) if shared else '`jnp.copy(x)`'}."
    donated = call.expression.origin("it is donated here")
    return blame(failure, shared, f"{names}, so `{_called(call)}` {outcome}.", fix, [donated])


def _same_array(call: UserCall) -> tuple[Leaf, Leaf] | None:
    donated = [each.name for each in donated_arguments(call)]
    arrays = sorted(
        (e for e in call.leaves if isinstance(e.value, jax.Array)), key=lambda e: id(e.value)
    )
    for first, second in itertools.pairwise(arrays):
        is_donated = not donated or {first.argument.name, second.argument.name} & set(donated)
        if first.value is second.value and is_donated:
            return first, second
    return None


def _second_naming(first: Leaf, second: Leaf) -> Expression | None:
    """The later of the two expressions at which the leaves' histories meet."""
    trails = [
        leaf.argument.expression.history(leaf.path) if leaf.argument.expression else []
        for leaf in (first, second)
    ]
    nodes = [{id(each.node) for each in trail} for trail in trails]
    apart = [[e for e in trail if id(e.node) not in nodes[0] & nodes[1]] for trail in trails]
    if nodes[0].isdisjoint(nodes[1]) or not all(apart):
        return None
    last = [trail[-1] for trail in apart]
    in_call = [leaf.argument.expression for leaf in (first, second)]
    made_earlier = [each for each in last if each not in in_call] or last
    return max(made_earlier, key=lambda each: (each.node.lineno, each.node.col_offset))

"""Crime 2: Python needs the truth of a traced value."""

from __future__ import annotations

import ast

from jaxcrimes._jax_compat.messages import tracing
from jaxcrimes.diagnosis.demands import (
    NO_VALUE,
    is_asked_by_jax,
    is_asked_by_numpy,
    later_uses,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.errors.failure import Demand, Failure

_CHOOSE = (
    "Put the choice in the graph: `jnp.where` picks between two values, and `jax.lax.cond` "
    "between two functions."
)
_ASSERT = (
    "Check it when the program runs, with `runtime_assert` from `jaxcrimes.assertion`, or check "
    "it before the traced function is called."
)
_BRACKETS = "Put brackets around each comparison: `(a < b) & (c < d)`."
_BUILT_INS = {
    "max": "`jnp.maximum` for two values, or `jnp.max` and `jnp.argmax` for an array",
    "min": "`jnp.minimum` for two values, or `jnp.min` and `jnp.argmin` for an array",
    "sorted": "`jnp.sort` or `jnp.argsort`",
    "sort": "`jnp.sort` or `jnp.argsort`",
    "any": "`jnp.any`",
    "all": "`jnp.all`",
    "index": "`jnp.argmax` of an elementwise comparison",
    "count": "`jnp.sum` of an elementwise comparison",
}


def _is_a_branch(failure: Failure) -> bool:
    if is_asked_by_numpy(failure) or (
        is_asked_by_jax(failure) and failure.demand is not Demand.TRUTH
    ):
        return False
    if failure.deciding_statement:
        return True
    is_membership = isinstance(failure.node, ast.Compare) and failure.demand is Demand.HASH
    return is_membership or (failure.demand is Demand.TRUTH and failure.called != "bool")


@rule("hidden-branch", on=Failure)
def hidden_branch(failure: Failure) -> Mistake | None:
    found = _is_a_branch(failure) and _hidden_branch(failure)
    return on_failing_line(failure, *found) if found else None


@rule("traced-condition", on=Failure)
def traced_condition(failure: Failure) -> Mistake | None:
    if not _is_a_branch(failure) or _hidden_branch(failure):
        return None
    statement = failure.deciding_statement
    if statement is None:
        message = f"Python needs a yes or no here, but {failure.traced_name()} is traced."
        return on_failing_line(failure, message, _CHOOSE)
    test = quote(statement.test)
    if isinstance(statement, ast.Assert):
        message = f"An `assert` is an `if` in disguise, and {test} has no value while JAX traces."
        return on_failing_line(failure, message, _ASSERT, at=statement.test)
    message = f"This `if` must pick one branch while JAX traces, but {test} has no value yet."
    if failure.says(tracing.AMBIGUOUS_TRUTH):
        message += " It is also a whole array, whose elements could disagree."
    body = statement.body if isinstance(statement, ast.If) else []
    fix = _ASSERT if any(isinstance(step, ast.Raise) for step in body) else _CHOOSE
    return on_failing_line(failure, message, fix, at=statement.test)


def _hidden_branch(failure: Failure) -> tuple[str, str] | None:
    """The message and the fix where no `if` of the user's does the branching."""
    node, name = failure.node, failure.called
    lacks = f"but it {NO_VALUE}"
    if failure.says(tracing.AMBIGUOUS_TRUTH):
        lacks = "but it is a whole array, whose elements could disagree"
    if failure.call and failure.demand is Demand.TRUTH and name != "bool":
        if name in _BUILT_INS and not failure.inside_library:
            message = f"Python's `{name}` hides an `if` on {failure.traced_name()}, {lacks}."
            return message, f"Use {_BUILT_INS[name]}."
        return (
            f"{quote(failure.call.func)} branches in Python on {failure.traced_name()}, {lacks}.",
            "Pass it a plain Python value, or choose between two calls with `jax.lax.cond`.",
        )
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        message = f"`in` asks Python whether {quote(node.left)} equals each item, {lacks}."
        return message, "Use `jnp.isin`, with the items in an array."
    if isinstance(node, ast.Compare) and len(node.ops) > 1 and failure.demand is Demand.TRUTH:
        if any(_is_bitwise(part) for part in node.comparators[:-1]):
            return (
                f"`&` and `|` bind before `<` and `==`, so Python reads {quote(node)} as one "
                "chained comparison, and tests a traced value to join its parts.",
                _BRACKETS,
            )
        message = f"A chained comparison hides an `and` on {failure.traced_name()}, {lacks}."
        return message, "Write it as two comparisons joined by `&`: `(low < x) & (x < high)`."
    for operation in failure.nodes[:2] if not failure.deciding_statement else ():
        if isinstance(operation, ast.BoolOp):
            word, symbol = ("and", "&") if isinstance(operation.op, ast.And) else ("or", "|")
            message = f"`{word}` is a Python branch on its left side, {lacks}."
            return message, f"Use `{symbol}` or `jnp.logical_{word}`, with each side in brackets."
        if isinstance(operation, ast.UnaryOp) and isinstance(operation.op, ast.Not):
            message = f"`not` needs the truth of {quote(operation.operand)}, {lacks}."
            return message, "Use `~` or `jnp.logical_not`."
    return None


@rule("operator-precedence", on=Failure, evidence=Evidence.CAUSE)
def operator_precedence(failure: Failure) -> Mistake | None:
    """In `a < b & c < d` the `&` can fail before any truth is asked for."""
    if not (failure.node and _is_bitwise(failure.node) and failure.shows_jax) or failure.demand:
        return None
    if not any(u.operand in getattr(u.node, "comparators", [])[:-1] for u in later_uses(failure)):
        return None
    message = (
        f"`&` and `|` bind before `<` and `==`, so Python computes {quote(failure.node)} "
        "first, and chains the comparisons around it."
    )
    return on_failing_line(failure, message, _BRACKETS)


def _is_bitwise(node: ast.AST) -> bool:
    return isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitAnd | ast.BitOr)

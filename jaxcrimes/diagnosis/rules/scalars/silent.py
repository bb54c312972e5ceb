"""A Python number that is taken out of a gradient, for which JAX raises nothing."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.traced_code import ValueTaken
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.code.uses import Use, uses_of

# What comes out of these has no derivative to lose.
_NOT_DIFFERENTIABLE = ("int", "round", "range", "bool", "str", "print", "format", "stop_gradient")


@rule("item-under-grad", on=ValueTaken)
def item_under_grad(taken: ValueTaken) -> Mistake | None:
    """The number must go into the result, since logging a loss that way is harmless."""
    if not any(map(_is_the_loss, uses_of(taken.stack, until=_loses_derivative))):
        return None
    return Mistake(
        taken.stack[0],
        f"{quote(statement_path(taken.stack[0])[0])} is a plain Python number, so `jax.grad` "
        "treats it as a constant. Its share of the gradient is lost, and nothing is raised.",
        "Leave it as a JAX array. To stop the gradient on purpose, use `jax.lax.stop_gradient`.",
    )


def _is_the_loss(use: Use) -> bool:
    """Beside the loss there may be auxiliary outputs, which are not differentiated."""
    is_returned = isinstance(use.node, ast.Return | ast.Lambda) and not use.callers
    return is_returned and use.keys[:1] in ((), (0,), (None,))


def _loses_derivative(use: Use) -> bool:
    is_flat = isinstance(use.node, ast.Compare | ast.FormattedValue | ast.IfExp)
    return is_flat or use.called in _NOT_DIFFERENTIABLE

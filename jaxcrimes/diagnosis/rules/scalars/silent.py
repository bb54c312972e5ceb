"""A Python number that is taken out of a gradient, for which JAX raises nothing."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis.observers.traced_code import ValueTaken
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.code.syntax import statement_path, uses
from jaxcrimes.source import Span

# What comes out of these has no derivative to lose.
_NOT_DIFFERENTIABLE = ("int", "round", "range", "bool", "str", "print", "format", "stop_gradient")


@rule("item-under-grad", on=ValueTaken)
def item_under_grad(taken: ValueTaken) -> Mistake | None:
    """Logging a loss with `.item()` is harmless: the number must go into the result."""
    if not _reaches_result(taken.span, hops=6):
        return None
    return Mistake(
        taken.span,
        f"{quote(statement_path(taken.span)[0])} is a plain Python number, so `jax.grad` treats "
        "it as a constant. Its share of the gradient is lost, and nothing is raised.",
        "Leave it as a JAX array. To stop the gradient on purpose, use `jax.lax.stop_gradient`.",
    )


def _reaches_result(span: Span, hops: int) -> bool:
    own, *later = uses(span, hops=1)
    if not own or any(_loses_derivative(node, Scope.at(span)) for node in own):
        return False
    if isinstance(own[-1], ast.Return):
        returned = own[-1].value
        # Beside the loss there may be auxiliary outputs, which are not differentiated.
        return not isinstance(returned, ast.Tuple) or returned.elts[0] in own
    if any(isinstance(node, ast.Lambda) for node in own):
        return True
    spans = (Span.of_node(span.file, path[0]) for path in later if path)
    return hops > 0 and any(_reaches_result(use, hops - 1) for use in spans)


def _loses_derivative(node: ast.AST, scope: Scope) -> bool:
    is_flat = isinstance(node, ast.Compare | ast.JoinedStr)
    return is_flat or scope.api_name(node) in _NOT_DIFFERENTIABLE

"""Crime 6 without an error: `.item()` under `grad` turns a value into a constant."""

from __future__ import annotations

import ast
import functools

from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.silent._flow import Path, statement_path, uses
from jaxcrimes.records import Finding
from jaxcrimes.source import Span

# What comes out of these has no derivative to lose.
_NOT_DIFFERENTIABLE = ("int", "round", "range", "bool", "str", "print", "format", "stop_gradient")


@functools.lru_cache(maxsize=256)
def cut_gradient(span: Span) -> Finding | None:
    """Logging a loss with `.item()` is harmless: the number must go into the result."""
    if not _reaches_result(span, hops=6):
        return None
    return Finding.at(
        span,
        "scalars",
        f"{quote(statement_path(span)[0])} is a plain Python number, so `jax.grad` treats it as a "
        "constant. Its share of the gradient is lost, and nothing is raised.",
        "Leave it as a JAX array. To stop the gradient on purpose, use `jax.lax.stop_gradient`.",
    )


def _reaches_result(span: Span, hops: int) -> bool:
    own, *later = uses(span, hops=1)
    if not own or not _keeps_derivative(own):
        return False
    if isinstance(own[-1], ast.Return):
        returned = own[-1].value
        # Beside the loss there may be auxiliary outputs, which are not differentiated.
        return not isinstance(returned, ast.Tuple) or returned.elts[0] in own
    if any(isinstance(node, ast.Lambda) for node in own):
        return True
    spans = (Span.of_node(span.file, path[0]) for path in later if path)
    return hops > 0 and any(_reaches_result(use, hops - 1) for use in spans)


def _keeps_derivative(path: Path) -> bool:
    return not any(
        isinstance(node, ast.Compare | ast.JoinedStr) or called_name(node) in _NOT_DIFFERENTIABLE
        for node in path
    )

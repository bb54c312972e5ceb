"""Finds a Python loop that is unrolled into the graph.

Equation counts differ between versions of JAX, so growth is judged, not size. A graph may grow
with the logarithm of the input, as that of `lax.associative_scan` does.
"""

from __future__ import annotations

import ast
import collections
from collections.abc import Callable
from typing import Any

from jaxcrimes._jax_compat.exporting import operations
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, syntax_tree

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp)
_FIX = (
    "Write the loop's body once: use `lax.fori_loop` or `lax.scan`, or an operation on the whole "
    "array."
)


def unrolled_loop(
    trace: Callable[[int], Any], sizes: list[int], file: str, fallback_line: int
) -> Finding | None:
    """`trace` gives the jaxpr for a size; each of the three `sizes` is twice the one before."""
    small, medium = (_weight(trace(size)) for size in sizes[:2])
    if medium <= small:
        return None
    largest = trace(sizes[2])
    large = _weight(largest)
    if large - medium < 1.5 * (medium - small) or large - medium < sizes[1]:
        return None
    message = (
        "A Python loop is copied into the graph, once for each pass, so the graph grows with the "
        f"input: {small} operations for a length of {sizes[0]}, and {large} for {sizes[2]}. "
        "A long input would take minutes to compile."
    )
    return Finding.at(_busiest_loop(largest, file, fallback_line), "loops", message, _FIX)


def _weight(jaxpr: Any) -> int:
    return sum(weight for weight, _ in operations(jaxpr))


def _busiest_loop(jaxpr: Any, file: str, fallback_line: int) -> Span:
    weights: collections.Counter[int] = collections.Counter()
    for weight, stack in operations(jaxpr):
        weights.update({line: weight for name, line in stack if name == file})

    def weight_of(loop: ast.expr | ast.stmt) -> int:
        return sum(weights[line] for line in range(loop.lineno, (loop.end_lineno or 0) + 1))

    tree = syntax_tree(file)
    loops = [node for node in ast.walk(tree) if isinstance(node, _LOOPS)] if tree else []
    if busy := [loop for loop in loops if weight_of(loop)]:
        return Span.of_node(file, max(busy, key=weight_of))
    line = max(weights, key=weights.__getitem__, default=fallback_line)
    return Span(file, line, line)

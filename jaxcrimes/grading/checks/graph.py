"""No Python loop is unrolled into the graph.

Equation counts differ between versions of JAX, so growth is judged, not size. A graph may grow
with the logarithm of the input, as that of `lax.associative_scan` does.
"""

from __future__ import annotations

import ast
import collections
from collections.abc import Container
from typing import TYPE_CHECKING

from jaxcrimes.course import Kata
from jaxcrimes.grading.checks._check import KataCheck
from jaxcrimes.records import Finding
from jaxcrimes.source import Span, syntax_tree

if TYPE_CHECKING:
    from jaxcrimes._jax_compat.jaxprs import AnyJaxpr
    from jaxcrimes.grading.worker import Worker

_LOOPS = (ast.For, ast.While, ast.ListComp, ast.GeneratorExp)
_FIX = (
    "If the passes do not depend on each other, do them all at once, with `jax.vmap` or an "
    "operation on the whole array. If each needs the last one's result, use `lax.scan`."
)


class Graph(KataCheck):
    key = "graph"
    title = "keeps its graph small as the input grows"
    is_rehearsed = True
    sizes = (16, 32, 64)

    @classmethod
    def applies(cls, kata: Kata, spec_functions: Container[str]) -> bool:
        return kata.rules.fixed_graph

    def observe(self, worker: Worker) -> None:
        from jaxcrimes._jax_compat.exporting import operations

        weights: list[int] = []
        for size in self.sizes:
            if (jaxpr := worker.trace("jit", size)) is None:
                return
            weights.append(sum(weight for weight, _ in operations(jaxpr)))
            if len(weights) == 2 and weights[1] <= weights[0]:
                return
        small, medium, large = weights
        if large - medium < 1.5 * (medium - small) or large - medium < self.sizes[1]:
            return
        message = (
            "A Python loop is copied into the graph, once for each pass, so the graph grows with "
            f"the input: {small} operations for a length of {self.sizes[0]}, and {large} for "
            f"{self.sizes[2]}. A long input would take minutes to compile."
        )
        loop = busiest_loop(jaxpr, worker.definition)
        # In a kata about loops, unrolling one is a way to dodge that crime.
        crime = "loops" if worker.crime == "loops" else "slow-compile"
        worker.fail(self.key, Finding.at(loop, crime, message, _FIX, rule="growing-graph"))


def busiest_loop(jaxpr: AnyJaxpr, definition: Span) -> Span:
    from jaxcrimes._jax_compat.exporting import lines_of, operations

    file = definition.file
    weights: collections.Counter[int] = collections.Counter()
    for weight, equation in operations(jaxpr):
        weights.update({span.line: weight for span in lines_of(equation) if span.file == file})

    def weight_of(loop: ast.expr | ast.stmt) -> int:
        return sum(weights[line] for line in range(loop.lineno, (loop.end_lineno or 0) + 1))

    tree = syntax_tree(file)
    loops = [node for node in ast.walk(tree) if isinstance(node, _LOOPS)] if tree else []
    if busy := [loop for loop in loops if weight_of(loop) or not weights]:
        return Span.of_node(file, max(busy, key=weight_of))
    line = max(weights, key=weights.__getitem__, default=definition.line)
    return Span(file, line, line)

"""For each measure of cost: the line that costs most, and how such a line is made cheaper."""

from __future__ import annotations

import ast
import collections
from collections.abc import Iterable
from typing import TypeVar

from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.programs.totals import Totals
from jaxcrimes.profile_records import bytes_text
from jaxcrimes.records import Excerpt, Saving
from jaxcrimes.source import Span, syntax_tree

_Key = TypeVar("_Key")
_LOOPS = (ast.For, ast.While, ast.ListComp, ast.DictComp, ast.GeneratorExp)
_BATCH_IT = (
    "Where no pass needs the one before it, do them all at once, with `jax.vmap` or with "
    "arithmetic on whole arrays."
)


def savings(totals: Totals, definition: Span) -> tuple[Saving, ...]:
    """In the order in which to try them: a needless loop often explains the other two."""
    found = {
        "steps": totals.steps and _steps(totals),
        "arithmetic": totals.arithmetic and _arithmetic(totals),
        "memory": totals.held and _memory(totals),
    }
    return tuple(
        Saving(measure, said[1], Excerpt.of_span(next(iter(said[0]), definition)))  # type: ignore[arg-type]
        for measure, said in found.items()
        if said
    )


def _greatest(amounts: Iterable[tuple[_Key, int]]) -> tuple[_Key, int]:
    sums: collections.Counter[_Key] = collections.Counter()
    for key, amount in amounts:
        sums[key] += amount
    return sums.most_common(1)[0]


def _lines(stack: Stack) -> tuple[int, ...]:
    return tuple(span.line for span in stack)


def _python_loop(stack: Stack) -> Span | None:
    """The outermost one around any of these lines."""
    for span in reversed(stack):
        tree = syntax_tree(span.file)
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, _LOOPS) and node.lineno <= span.line <= (node.end_lineno or 0):
                return Span.of_node(span.file, node)
    return None


def _steps(totals: Totals) -> tuple[Stack, str]:
    by_stack = ((place.stack, count) for place, count in totals.steps.items())
    stack, count = _greatest(by_stack)
    places = [place for place in totals.steps if place.stack == stack]
    if loop := _python_loop(stack):
        return (loop,), f"This Python loop runs its passes one after another. {_BATCH_IT}"
    if not (loops := max(places, key=totals.steps.__getitem__).loops):
        return stack, (
            f"This line runs {count:,} operations, one after another, as Python's own `sum` does "
            "on an array. Use one operation on the whole array."
        )
    outer, *inner = loops
    said = f"This loop runs {outer.passes:,} passes, one after another"
    if outer.is_guessed:
        said = f"The data decide when this loop ends, so it counts as {outer.passes:,} passes"
    if inner and inner[0].stack:
        said += f", and in each the loop on line {inner[0].stack[0].line} runs {inner[0].passes:,}"
    lighten = "Otherwise do less in each: `lax.scan` indexes and stacks at no cost."
    return outer.stack, f"{said}. {_BATCH_IT} {lighten}"


def _arithmetic(totals: Totals) -> tuple[Stack, str]:
    amounts = [(place.stack, count) for place, count in totals.arithmetic.items()]
    lines, count = _greatest((_lines(stack), count) for stack, count in amounts)
    stack, _ = _greatest(amount for amount in amounts if _lines(amount[0]) == lines)
    caller = f", reached from line {lines[-1]}," if len(set(lines)) > 1 else ""
    said = (
        f"This line{caller} does {count / max(totals.arithmetic.total(), 1):.0%} of the "
        f"arithmetic, on arrays of shape {totals.largest[stack]}. Look for numbers that are worked "
        "out twice, or only to be summed or thrown away, as in a Jacobian where one gradient "
        "would do, or in a table of all pairs."
    )
    return stack, said


def _memory(totals: Totals) -> tuple[Stack, str]:
    stack, size = _greatest((buffer.stack, buffer.bytes) for buffer in totals.held)
    largest = max((each for each in totals.held if each.stack == stack), key=lambda b: b.bytes)
    said = (
        f"At the peak, {bytes_text(size)} is held for this line, in arrays of up to shape "
        f"{largest.shape}."
    )
    if largest.is_saved:
        cure = "They are saved for the way back. `jax.checkpoint` works them out again instead."
    elif largest.is_stacked:
        cure = "The loop keeps a row for each pass. Carry a running result where that is enough."
    else:
        cure = "Reach the result without making the whole of such an array, or make it in pieces."
    return stack, f"{said} {cure}"

"""Finds the Python loops that some cost is inside, and how many passes each makes."""

from __future__ import annotations

import ast
import collections
import functools
import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from jaxcrimes.profiling._measurement import Build, Stack
from jaxcrimes.source import Function, Span, enclosing_nodes

# A part of some cost that is at least this stands for all of it.
MOST = 0.7
# Fewer passes are a model's layers or a solver's stages, which people mean to write out.
LEAST_PASSES = 25
_MOST_REPEATS = 16
# How often each kind of operation was made, and where.
Counts = list[tuple[Stack, int]]


class Loop(NamedTuple):
    """`costs` has each stack cut off above the loop's own function."""

    span: Span | None
    passes: int
    costs: dict[Stack, float]

    def has(self, stack: Stack) -> bool:
        loops = [loop for loop, _ in _nest(stack)]
        return self.span in loops if self.span else not loops


@functools.lru_cache(maxsize=4096)
def _loops_around(span: Span) -> tuple[Span, ...]:
    """Those in its own function, outermost first."""
    loops: list[Span] = []
    for node in enclosing_nodes(span):
        if isinstance(node, Function):
            break
        if isinstance(node, ast.For | ast.While | ast.ListComp | ast.GeneratorExp | ast.DictComp):
            loops.insert(0, Span.of_node(span.file, node))
    return tuple(loops)


def _nest(stack: Stack) -> list[tuple[Span, Stack]]:
    """Each loop that the stack is inside, outermost first, with the stack below it."""
    depths = range(len(stack), 0, -1)
    return [(loop, stack[:n]) for n in depths for loop in _loops_around(stack[n - 1])]


def costly_loops(
    costs: Mapping[Stack, float], counts: Counts, outer_first: bool = False
) -> Iterator[Loop]:
    """One for each outermost loop: the innermost long loop that has most of its cost, or itself.

    Cost that is in no loop comes with no span.
    """
    groups: dict[Span | None, dict[Stack, float]] = collections.defaultdict(dict)
    for stack, cost in costs.items():
        groups[next((loop for loop, _ in _nest(stack)), None)][stack] = cost
    for outermost, group in groups.items():
        if outermost is None:
            yield Loop(None, 0, group)
            continue
        inside: dict[Span, dict[Stack, float]] = collections.defaultdict(collections.Counter)  # type: ignore[arg-type]
        for stack, cost in group.items():
            for loop, below in dict(reversed(_nest(stack))).items():
                inside[loop][below] += cost
        whole = sum(group.values())
        nest = [loop for loop in inside if sum(inside[loop].values()) >= MOST * whole]
        heaviest = [loop for loop, _ in _nest(max(group, key=group.__getitem__))]
        nest = [loop for loop in dict.fromkeys(heaviest) if loop in nest]
        passes = _passes(nest, counts, outer_first)
        long = [loop for loop in nest if passes[loop] >= LEAST_PASSES]
        chosen = long[-1] if long else outermost
        yield Loop(chosen, passes[chosen], inside[chosen])


def unrolled_loops(build: Build) -> Iterator[tuple[Span, Loop]]:
    """The long Python loops that were traced, with their operations as the costs."""

    def inside(stack: Stack) -> Stack:
        """The lines of a bare `scan`'s body go on into the code that called it."""
        return tuple(span for span in stack if span not in build.caller)

    operations = collections.Counter[Stack]()
    for stack, count in build.graph.operations.items():
        operations[inside(stack)] += count
    counts = [(inside(stack), count) for (stack, _), count in build.graph.repeats.items()]
    for loop in costly_loops(operations, counts, outer_first=True):
        if loop.span and loop.passes >= LEAST_PASSES:
            yield loop.span, loop


def _passes(nest: list[Span], counts: Counts, outer_first: bool) -> dict[Span, int]:
    """A loop with no operation of its own shows only in the product with the loops inside it.

    Unless the source says how that divides, all of it goes to the outermost or the innermost.
    """
    found = collections.defaultdict(list)
    for stack, count in counts:
        for loop, _ in _nest(stack)[-1:]:
            if count > 1:  # Else it may be what splits the array that the loop goes over.
                found[loop].append(count)
    # A pass may make an operation many times, and a few passes may make one that the rest do not.
    own = {
        loop: min(count for count in each if _MOST_REPEATS * count > max(each))
        for loop, each in found.items()
    }
    passes, entries, chain = dict.fromkeys(nest, 1), 1, []
    for loop in nest:
        chain.append(loop)
        if loop in own:
            written = {each: n for each in chain if (n := _written_passes(each))}
            unknown = [each for each in chain if each not in written]
            if len(chain) > 1:
                passes |= written
                entries *= math.prod(written.values())
            for guess in (unknown if len(chain) > 1 else chain)[:: 1 if outer_first else -1][:1]:
                passes[guess] = max(own[loop] // entries, 1)
            entries, chain = own[loop], []
    return passes


def _written_passes(loop: Span) -> int | None:
    """The 3 of `for _ in range(3)`."""
    match enclosing_nodes(loop)[:1]:
        case [ast.For(iter=ast.Call(func=ast.Name("range"), args=[ast.Constant(int(count))]))]:
            return count
    return None

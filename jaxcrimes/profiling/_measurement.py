"""What is written down while a program runs. Its size depends on the code, not on the steps."""

from __future__ import annotations

import collections
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from jaxcrimes.profile_records import Compilation, Part
from jaxcrimes.source import Span

if TYPE_CHECKING:
    from jaxcrimes.evidence.programs.cache_keys import CompilationHistory
    from jaxcrimes.evidence.programs.costs import Graph

# The user's lines that led to something, innermost first.
Stack = tuple[Span, ...]
# Handing an operation to the device takes less. A call that takes longer ran it on the spot.
_MOST_SECONDS_TO_DISPATCH = 2e-4
# What JAX calls the program of a loop or a branch that is outside any `jit`.
BARE_LOOPS = ("scan", "while", "cond")


class Build(NamedTuple):
    """One compilation of a function. `caller` is where it was called."""

    caller: Stack
    seconds: float
    graph: Graph
    temporary_bytes: int
    argument_bytes: int
    result_bytes: int
    reused_bytes: int
    holds_constants: bool


@dataclass(eq=False)
class Function:
    """All that has one name and one definition, however many times it was jitted.

    Attributes:
        is_operation: True for JAX's own, such as `jnp.sin`. There is one for each calling place.
        builds: The first few compilations, the slowest and the largest.
        history: What changed from one compilation to the next.
        outlines: One for each of the first few graphs that differ by more than their constants.
    """

    name: str
    defined_at: Span | None = None
    is_operation: bool = False
    can_fuse: bool = True
    builds: list[Build] = field(default_factory=list)
    history: CompilationHistory | None = None
    outlines: set[int] = field(default_factory=set)

    @property
    def is_bare_loop(self) -> bool:
        return self.name in BARE_LOOPS and self.defined_at is None


@dataclass(eq=False)
class Call:
    """One place's calls of one function.

    Attributes:
        stack: That of one of the later calls.
        host_seconds: The time inside the calls themselves.
        device_seconds: The time that the device worked on them after they had returned.
        compile_seconds: With tracing.
        new_functions: How many of the compilations were of another object than the one before.
    """

    function: Function
    stack: Stack
    count: int = 0
    host_seconds: float = 0.0
    device_seconds: float = 0.0
    compilations: int = 0
    compile_seconds: float = 0.0
    first_compile_seconds: float = 0.0
    new_functions: int = 0
    reuses_at_last_compilation: int = 0

    @property
    def dispatch_seconds(self) -> float:
        most = self.count * _MOST_SECONDS_TO_DISPATCH if self.function.is_operation else 0
        return min(self.host_seconds, most)

    @property
    def run_seconds(self) -> float:
        return self.host_seconds - self.dispatch_seconds + self.device_seconds


@dataclass(eq=False)
class Wait:
    """One place that asks for the result of new work.

    Attributes:
        how: The array's method, such as `__float__`.
        blocked_seconds: The time there while the device was still busy.
        fetch_seconds: The rest of the time there, and at the other waits of the same step.
        idle_seconds: The time afterwards in which the device had nothing to do.
    """

    stack: Stack
    how: str
    count: int = 0
    blocked_seconds: float = 0.0
    fetch_seconds: float = 0.0
    idle_seconds: float = 0.0


class Jacobian(NamedTuple):
    is_forward: bool
    passes: int
    other_passes: int


@dataclass
class Measurement:
    """The raw facts of one run.

    Attributes:
        samples: The time that belongs to no `Call`.
        eager_tracing: The part of the tracing that no `jit` asked for, and so none remembers.
        growth: By how many bytes each place raised the peak memory.
        batched_conds: For each `cond` with a condition for each row, each branch's graph.
    """

    seconds: float = 0.0
    peak_bytes: int = 0
    platform: str = ""
    process: int | None = None
    samples: dict[tuple[Part, Stack], float] = field(
        default_factory=lambda: collections.defaultdict(float)
    )
    eager_tracing: dict[Stack, float] = field(
        default_factory=lambda: collections.defaultdict(float)
    )
    growth: collections.Counter[Stack] = field(default_factory=collections.Counter)
    calls: list[Call] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    timeline: list[Compilation] = field(default_factory=list)
    jacobians: dict[Stack, Jacobian] = field(default_factory=dict)
    batched_conds: dict[Span, list[Graph]] = field(default_factory=dict)
    without: tuple[str, ...] = ()
    faults: dict[str, Exception] = field(default_factory=dict)

    def times(self) -> Iterator[tuple[Part, Stack, float]]:
        """All of the wall time, each second once."""
        yield from ((part, stack, seconds) for (part, stack), seconds in self.samples.items())
        for call in self.calls:
            yield "dispatching", call.stack, call.dispatch_seconds
            yield "running", call.stack, call.run_seconds

    def seconds_running(self, spans: Collection[Span]) -> float:
        """The run time that these places cause. A program's is shared out by arithmetic."""
        seconds = 0.0
        for function, calls in self.calls_by_function().items():
            works = (build.graph.work for build in function.builds)
            share = max((_share_of(spans, work) for work in works), default=0)
            for call in calls:
                is_whole = any(span in spans for span in call.stack)
                seconds += call.run_seconds * (1 if is_whole else share)
        return seconds

    def calls_by_function(self) -> dict[Function, list[Call]]:
        found: dict[Function, list[Call]] = {}
        for call in self.calls:
            found.setdefault(call.function, []).append(call)
        return found


def _share_of(spans: Collection[Span], work: collections.Counter[Stack]) -> float:
    inside = sum(amount for stack, amount in work.items() if any(at in spans for at in stack))
    return inside / max(work.total(), 1)

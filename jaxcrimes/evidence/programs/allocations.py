"""Remembers the latest programs that need much memory, since a failed allocation shows up late."""

from __future__ import annotations

import collections
import math
from typing import NamedTuple

from jaxcrimes._jax_compat.executables import Executable
from jaxcrimes.evidence.code.stacks import Stack, live_stack
from jaxcrimes.evidence.programs.costs import Array, Graph, graph_of

_LEAST_BYTES = 50_000_000


class LargeProgram(NamedTuple):
    caller: Stack
    graph: Graph
    temporary_bytes: int

    def array_behind(self, asked: int) -> Array | None:
        """The largest in the block of temporaries if that was asked for, or else a result."""
        if math.isclose(asked, self.temporary_bytes, rel_tol=0.01):
            return self.graph.largest_within(self.temporary_bytes)
        arrays = reversed(self.graph.arrays)
        return next((a for a in arrays if math.isclose(asked, a.bytes, rel_tol=0.01)), None)


# For the whole process, since a notebook may compile in one cell and fail in the next.
_latest: collections.deque[LargeProgram] = collections.deque(maxlen=32)


def remember_if_large(executable: Executable) -> None:
    if max(executable.temporary_bytes, executable.result_bytes) >= _LEAST_BYTES:
        graph = graph_of(executable.jaxpr)
        _latest.append(LargeProgram(live_stack(), graph, executable.temporary_bytes))


def who_asked_for(size: int) -> tuple[LargeProgram, Array] | None:
    """Operations on a result that failed fail too, so one that expands its input is preferred."""
    found = [(each, array) for each in reversed(_latest) if (array := each.array_behind(size))]
    return min(found, key=lambda pair: not (pair[1].source or pair[1]).is_expansion, default=None)

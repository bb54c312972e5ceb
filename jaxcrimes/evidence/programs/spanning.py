"""Arrays that span the processes of a distributed job.

One process cannot read the others' parts, and would hang if it alone computed on such an array.
"""

from __future__ import annotations

from typing import Any

import jax

from jaxcrimes._jax_compat.tracers import wrapped_value
from jaxcrimes.evidence.programs.replay import CannotReplay, ProgramRun


class SpanningRun(ProgramRun):
    """A run that cannot be replayed. Its jaxpr can still be read."""

    @classmethod
    def of(cls, run: ProgramRun) -> SpanningRun:
        return cls(run.jaxpr, run.find_inputs, None, run.site, run.number)

    @property
    def inputs(self) -> list[Any]:  # type: ignore[override]
        raise CannotReplay


def spans_processes(values: object) -> bool:
    """Whether any array in a tree does, or any array that its tracers stand for."""
    for leaf in jax.tree.leaves(values):
        while isinstance(leaf, jax.core.Tracer):
            leaf = wrapped_value(leaf)
        if isinstance(leaf, jax.Array) and not leaf.is_fully_addressable:
            return True
    return False


def can_be_read(array: jax.Array) -> bool:
    """Whether this process has all of its numbers."""
    return not array.is_deleted() and (array.is_fully_addressable or array.is_fully_replicated)

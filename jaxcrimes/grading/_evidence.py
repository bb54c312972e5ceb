"""What the worker and the judge send back. Trees of arrays are packed by `_trees`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from jaxcrimes.records import Excerpt, Finding, Origin


@dataclass(frozen=True)
class Problem:
    """Why the check with the key `check` fails."""

    check: str
    message: str
    excerpt: Excerpt | None = None
    finding: Finding | None = None

    @classmethod
    def of_finding(cls, check: str, finding: Finding) -> Problem:
        raised = f"{finding.exception}: " if finding.exception else ""
        return cls(check, raised + finding.message, finding.excerpt, finding)


@dataclass(frozen=True)
class Program:
    """An exported function of flat arrays. `skeleton` is the structure of its result."""

    transform: str
    size: int
    skeleton: Any
    serialized: str


@dataclass(frozen=True)
class Evidence:
    """All that a worker learned. It holds no verdict, and may be forged."""

    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    programs: tuple[Program, ...] = ()
    eager_results: tuple[Any, ...] = ()
    repaired_results: tuple[Any, ...] = ()
    returned_at: Excerpt | None = None
    result_origins: tuple[tuple[Origin, ...], ...] = ()


@dataclass(frozen=True)
class Ruling:
    """The judge's first objection, if it has one, with the input that shows it."""

    problem: Problem | None = None
    failing_input: Any = None

"""What a trace came to: the one record behind the terminal, the notebook and the site."""

from __future__ import annotations

from dataclasses import dataclass

from jaxcrimes.records import Excerpt, FailedRule, Finding


@dataclass(frozen=True)
class Value:
    """A value as a line first met it. Each array in a pytree is one, named like `params['w']`.

    Attributes:
        shape: None, as `dtype` is, for a value that is no array.
        text: An array's type, such as `f32[8,3]`; or a short form of any other value.
        last: The same for a later run of the line, if it was different then.
        assigned: Whether the line set it, and did not just read it.
    """

    name: str
    traced: bool
    shape: tuple[int, ...] | None
    dtype: str | None
    text: str
    last: Value | None = None
    assigned: bool = False


@dataclass(frozen=True)
class Line:
    """A line that ran. A `def` line has the arguments, and counts the calls.

    Attributes:
        operations: The primitives that it added to the graph.
        counted: False if it ran outside any graph, or in one that could not be read.
        printed: The start of what it printed.
    """

    file: str
    line: int
    runs: int
    operations: tuple[str, ...] = ()
    values: tuple[Value, ...] = ()
    counted: bool = True
    printed: str = ""


@dataclass(frozen=True)
class SourceLine:
    line: int
    text: str


@dataclass(frozen=True)
class Listing:
    """The source of a function that ran, less blank lines, comments, imports and docstrings."""

    file: str
    source: tuple[SourceLine, ...]


@dataclass(frozen=True)
class Stop:
    """What ended a trace early, and where. `exception` is None if it was the time limit."""

    exception: str | None
    message: str
    at: Excerpt | None = None


@dataclass(frozen=True)
class Trace:
    """A function or a program, line by line, as JAX's tracer met it. It holds no tracer."""

    lines: tuple[Line, ...] = ()
    findings: tuple[Finding, ...] = ()
    stop: Stop | None = None
    listings: tuple[Listing, ...] = ()
    notes: tuple[str, ...] = ()
    failed_rules: tuple[FailedRule, ...] = ()

    @property
    def is_unexplained(self) -> bool:
        """Whether it was stopped by something that is no crime."""
        return self.stop is not None and not any(finding.exception for finding in self.findings)

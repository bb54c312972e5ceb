"""The records that every part of jaxcrimes produces or shows, and their JSON form.

Messages are plain text in which code stands between backticks.
"""

from __future__ import annotations

import dataclasses
import functools
import types
import typing
from dataclasses import dataclass
from typing import Any, Literal, TypeVar

from jaxcrimes.source import Excerpt as Excerpt
from jaxcrimes.source import Origin as Origin
from jaxcrimes.source import Span

FORMAT = 1

CheckStatus = Literal["passed", "failed", "skipped"]
VerdictStatus = Literal["passed", "failed", "missing", "error", "timeout"]
FixKind = Literal["respelling", "undoing", "dynamic-loop", "other"]
Measure = Literal["arithmetic", "memory", "steps"]
MEASURES: tuple[Measure, ...] = typing.get_args(Measure)
Record = TypeVar("Record")


@dataclass(frozen=True)
class Finding:
    """One crime on one of the user's lines.

    Attributes:
        crime: The crime's slug, such as `loops`.
        file: The file to change.
        line: The line to change; for a shape mismatch, the line that failed.
        message: Why this is a crime, in the user's names.
        fix: What to try next.
        origins: Where the offending values came from, the most suspect first.
        exception: The class name of what was raised, or None for a silent crime.
        known: What JAX knew of each value involved, such as "`n`: shape (), int32".
        excerpt: The line's text and the span to underline.
        rule: The id of the rule that found it, such as `traced-range`.
        comparison: The rows of a table that sets two things side by side, to be shown as they are.
        is_certain: False if people also do this on purpose, and nothing in the run tells which.
        fix_kind: `respelling` if the fix only translates another library's spelling, `undoing` if
            it takes back a way round a kata, `dynamic-loop` if it offers a loop that has no
            reverse-mode gradient, and else `other`.
        process: The number of the process that it was found in, under `jax.distributed`.
        edit: A unified diff that was tried and mends it, if there is just one.
    """

    crime: str
    file: str
    line: int
    message: str
    fix: str
    origins: tuple[Origin, ...] = ()
    exception: str | None = None
    known: tuple[str, ...] = ()
    excerpt: Excerpt | None = None
    rule: str = ""
    comparison: tuple[str, ...] = ()
    is_certain: bool = True
    fix_kind: FixKind = "other"
    process: int | None = None
    edit: str | None = None

    @classmethod
    def at(cls, span: Span, crime: str, message: str, fix: str, **details: Any) -> Finding:
        excerpt = Excerpt.of_span(span)
        return cls(crime, span.file, span.line, message, fix, excerpt=excerpt, **details)


@dataclass(frozen=True)
class Unexplained:
    """An error out of JAX that no rule knows: the user's line, and the values on it.

    `advice` is JAX's spelling, where the line uses another library's.
    """

    file: str
    line: int
    exception: str
    known: tuple[str, ...] = ()
    excerpt: Excerpt | None = None
    advice: str = ""


@dataclass(frozen=True)
class TriedEdit:
    """A unified diff that mends an exception, what it does, and how it was `checked`."""

    diff: str
    meaning: str
    checked: str


@dataclass(frozen=True)
class FailedRule:
    """A rule, or an observer that feeds rules, which raised `error`."""

    rule: str
    error: str

    @property
    def apology(self) -> str:
        return (
            f"`{self.rule}` could not run, so a crime may have been missed. The fault is in "
            f"jaxcrimes ({self.error}). Please report it, with the output of `jaxcrimes doctor`."
        )


@dataclass(frozen=True)
class Coverage:
    """How much of a run was searched for silent crimes.

    Attributes:
        calls: The compiled calls and backward passes that were worth looking into.
        skipped: How many of those were left out, wholly or in part.
        without: What was not looked for, because this JAX lacks a capability.
        across_processes: The calls whose numbers were not looked at, because their arrays span the
            processes of a distributed job.
        gaps: The lines whose calls could not be replayed, each with the reason.
        is_sampled: Whether any calls were skipped to save time.
    """

    calls: int
    skipped: int
    without: tuple[str, ...] = ()
    across_processes: int = 0
    gaps: tuple[Origin, ...] = ()
    is_sampled: bool = False


@dataclass(frozen=True)
class Diagnosis:
    """All that was learned of one run. It has a `coverage` if silent crimes were looked for.

    `raised_at` is the innermost of the user's lines in the traceback, if there was an exception.
    `process` is as in a `Finding`. Several `edits` mean different things, and one must be chosen.
    """

    findings: tuple[Finding, ...] = ()
    unexplained: Unexplained | None = None
    failed_rules: tuple[FailedRule, ...] = ()
    coverage: Coverage | None = None
    raised_at: Excerpt | None = None
    process: int | None = None
    edits: tuple[TriedEdit, ...] = ()


@dataclass(frozen=True)
class Check:
    """One thing that the grader asks of an answer. Its name completes "The answer ..."."""

    name: str
    status: CheckStatus
    message: str = ""
    excerpt: Excerpt | None = None
    key: str = ""


@dataclass(frozen=True)
class Doubt:
    """Why a verdict is not the answer's own doing, or may differ on another try.

    Attributes:
        kind: `jaxcrimes` for an exception of ours, `pack` for a fault in the kata's spec.py, and
            `machine` for a timeout, a memory limit, or an import that this machine lacks.
        reason: The cause, in whole sentences.
        is_limit: Whether the answer ran into the limit on time or on memory.
    """

    kind: Literal["jaxcrimes", "pack", "machine"]
    reason: str
    is_limit: bool = False


@dataclass(frozen=True)
class GroupResult:
    """How an answer did on one group of a kata's cases. A `skipped` one was not judged.

    `check` is the key of the first check that it failed there.
    """

    name: str
    points: float
    status: CheckStatus
    check: str = ""


@dataclass(frozen=True)
class Printed:
    """What an answer printed during one step, such as "`f` ran eagerly on an empty episode"."""

    during: str
    text: str


@dataclass(frozen=True)
class Cost:
    """What a function costs on a kata's inputs of one `size`, counted from its jaxpr.

    Attributes:
        arithmetic: How many operations it does on single numbers.
        memory: The most bytes that it holds at once, besides its arguments.
        steps: How many operations on whole arrays it runs, one after another.
        of_gradient: Whether these are the figures of its gradient.
        has_guessed_loop: Whether only the data can end some loop, which counts as `size` passes.
    """

    size: int
    arithmetic: int
    memory: int
    steps: int
    of_gradient: bool = False
    has_guessed_loop: bool = False

    def __post_init__(self) -> None:
        for name in ("size", *MEASURES):
            object.__setattr__(self, name, max(0, min(getattr(self, name), 2**63)))


@dataclass(frozen=True)
class Saving:
    """The line that costs most by one measure, and how to make it cheaper."""

    measure: Measure
    advice: str
    excerpt: Excerpt


@dataclass(frozen=True)
class Costs:
    """In a verdict, there is a saving only if the answer costs far more than the model answer."""

    answer: Cost
    model: Cost | None = None
    savings: tuple[Saving, ...] = ()


def as_points(value: float) -> float:
    """Points as they are stored and shown: four decimals at most, and an int if they are whole."""
    rounded = round(value, 4)
    return int(rounded) if rounded == int(rounded) else rounded


def in_points(value: float) -> str:
    return f"{as_points(value)} point{'s' * (value != 1)}"


@dataclass(frozen=True)
class Verdict:
    """The result of grading one file against one kata.

    Unless it `has_score`, `score` is no mark: grade the file again, or have a person look at it.
    `version` is that of the kata's pack, and `built_in` says that the pack is jaxcrimes' own.
    `untouched` says that the answer is the starter.
    `printed` is `output` again, step by step; it is empty if the answer's process died.
    Only a pass has `costs`.
    """

    id: str
    file: str
    status: VerdictStatus
    score: float
    max_score: float
    checks: tuple[Check, ...]
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()
    output: str = ""
    seed: int | None = None
    doubt: Doubt | None = None
    version: str = ""
    untouched: bool = False
    printed: tuple[Printed, ...] = ()
    costs: Costs | None = None
    built_in: bool = False
    groups: tuple[GroupResult, ...] = ()

    def __post_init__(self) -> None:
        object.__setattr__(self, "score", as_points(self.score))
        object.__setattr__(self, "max_score", as_points(self.max_score))

    @property
    def passed(self) -> bool:
        return self.status == "passed"

    @property
    def has_score(self) -> bool:
        """False if the answer could not be judged. One that ran into a limit was judged."""
        return self.doubt is None or self.doubt.is_limit or self.status == "timeout"

    @property
    def failed_check(self) -> Check | None:
        return next((check for check in self.checks if check.status == "failed"), None)


def to_json(record: Any) -> dict[str, Any]:
    return dataclasses.asdict(record)


def from_json(kind: type[Record], data: Any) -> Record:
    """Rebuild a record from JSON that may be damaged or forged; ValueError if it does not fit."""
    return typing.cast(Record, _convert(kind, data))


_field_types = functools.cache(typing.get_type_hints)


def _convert(kind: Any, data: Any) -> Any:
    container, members = typing.get_origin(kind), typing.get_args(kind)
    if kind is Any or (container is Literal and data in members):
        return data
    if container in (types.UnionType, typing.Union):
        return None if data is None else _convert(members[0], data)
    if container is tuple and isinstance(data, list | tuple):
        return tuple(_convert(members[0], item) for item in data)
    if container is dict and isinstance(data, dict):
        return {key: _convert(members[1], item) for key, item in data.items()}
    if isinstance(kind, type) and dataclasses.is_dataclass(kind) and isinstance(data, dict):
        fields = _field_types(kind)  # type: ignore[arg-type]
        try:
            return kind(**{key: _convert(fields[key], data[key]) for key in fields if key in data})
        except (TypeError, OverflowError) as missing:
            raise ValueError(str(missing)) from None
    if type(data) is kind or (kind is float and type(data) is int):
        return data
    raise ValueError(f"expected {getattr(kind, '__name__', kind)}, found {type(data).__name__}")

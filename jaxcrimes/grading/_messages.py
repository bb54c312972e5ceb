"""What the parent, the worker and the judge send each other. A worker's replies may be forged."""

from __future__ import annotations

import functools
import typing
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from jaxcrimes.course import CaseGroup, Recording, Rules
from jaxcrimes.grading._doubts import Doubted, our_fault
from jaxcrimes.processes import Child, Hear, Report
from jaxcrimes.records import Costs, Doubt, Excerpt, Finding, Origin, Printed, from_json, to_json
from jaxcrimes.trace_records import Trace

_Request = TypeVar("_Request")
_Reply = TypeVar("_Reply")

# For each check of a kata, in order: its key, and its options from kata.toml.
CheckOptions = dict[str, dict[str, Any]]
# Where the input for one of the answer's helpers came from.
HelperInput = Literal["spec", "starter", "answer", "arbitrary"]


@dataclass(frozen=True)
class Skeleton:
    """The structure of a tree of arrays.

    `names` has a dict's keys, the type of an `other`, or the digits of a `static`.
    """

    kind: Literal["array", "none", "tuple", "list", "dict", "static", "other"]
    children: tuple[Skeleton, ...] = ()
    names: tuple[str, ...] = ()
    # A NamedTuple's class and fields. It counts as a tuple all the same.
    named_as: tuple[str, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class PackedArray:
    """`data` is Base64, or None where the shape and dtype are all that is needed."""

    dtype: str
    shape: tuple[int, ...]
    data: str | None = None


@dataclass(frozen=True)
class PackedTree:
    skeleton: Skeleton
    leaves: tuple[PackedArray, ...]


@dataclass(frozen=True)
class WrongArray:
    """The first array that is wrong: a leaf of the result, or the gradient by a float input.

    It `should_be_finite` if it has a NaN or an infinity, and the expected array has none.
    `inputs` names the leaves of the arguments. Each of `cases` is a pair of arguments and the
    array that they should give, and the first is the one that the learner is shown.
    """

    name: str
    position: int
    is_gradient: bool
    should_be_finite: bool
    inputs: tuple[str, ...]
    cases: tuple[PackedTree, ...]


@dataclass(frozen=True)
class Problem:
    """Why the check with the key `check` fails, and the input that shows it, if one does.

    `arguments` are replayed to look for a silent crime. Where there are none, `debug` uses the
    `example`, or else a sample of the `size` at which a trace failed.
    """

    check: str
    message: str
    excerpt: Excerpt | None = None
    finding: Finding | None = None
    arguments: PackedTree | None = None
    doubt: Doubt | None = None
    example: PackedTree | None = None
    size: int | None = None
    is_hidden: bool = False
    wrong: WrongArray | None = None

    @classmethod
    def of_finding(cls, check: str, finding: Finding) -> Problem:
        raised = f"{finding.exception}: " if finding.exception else ""
        return cls(check, raised + finding.message, finding.excerpt, finding)


@dataclass(frozen=True)
class Progress:
    """How far a child has got, as it reports along the way."""

    check: str = ""
    doing: str = ""
    at: Excerpt | None = None


@dataclass(frozen=True)
class SpecRequest:
    """For the judge: which inputs to make. `sizes` are those that the worker will trace."""

    folder: str
    kata: str
    rules: Rules
    seed: int
    sizes: tuple[int, ...]
    devices: int
    checks: CheckOptions = field(default_factory=dict)
    groups: tuple[CaseGroup, ...] = ()


@dataclass(frozen=True)
class Sample:
    name: str
    arguments: PackedTree


@dataclass(frozen=True)
class Samples:
    """What the worker gets in place of the spec. `signatures` go by size, and hold no data."""

    parameters: tuple[str, ...]
    spec_functions: tuple[str, ...]
    signatures: dict[str, PackedTree]
    cases: tuple[Sample, ...]
    # Further inputs that a check has made for its own use, by its key.
    of_checks: dict[str, tuple[Sample, ...]]


@dataclass(frozen=True)
class AnswerFile:
    """How to load an answer. A worker is told no seed, and no path into the pack."""

    file: str
    source: str
    function: str
    compilation_cache: str | None
    devices: int
    stand_ins: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ExamineRequest:
    answer: AnswerFile
    crime: str
    rules: Rules
    checks: CheckOptions
    samples: Samples
    sends_programs_early: bool
    starter: str = ""


@dataclass(frozen=True)
class Program:
    """An exported function of flat arrays. `skeleton` is the structure of the answer's result."""

    check: str
    size: int
    skeleton: Skeleton
    serialized: str


@dataclass(frozen=True)
class HelperCall:
    """One of the answer's helpers, called by itself. It gave a `result` or an `error`.

    For an input that the starter passed, the last three fields hold the position of the sample on
    which it did so, its result there, and that of its own helper. None stands for an exception.
    """

    name: str
    source: HelperInput
    arguments: PackedTree
    result: PackedTree | None = None
    error: Problem | None = None
    sample: int = 0
    starter_result: PackedTree | None = None
    starter_helper_result: PackedTree | None = None


@dataclass(frozen=True)
class Evidence:
    """All that a worker learned, which holds no verdict. `results` go by the key of a check."""

    problems: tuple[Problem, ...] = ()
    notes: tuple[str, ...] = ()
    programs: tuple[Program, ...] = ()
    results: dict[str, tuple[PackedTree, ...]] = field(default_factory=dict)
    returned_at: Excerpt | None = None
    result_origins: tuple[tuple[Origin, ...], ...] = ()
    doubt_if_failed: Doubt | None = None
    printed: tuple[Printed, ...] = ()
    breakpoint_line: int | None = None
    helper_calls: tuple[HelperCall, ...] = ()
    costs: Costs | None = None


@dataclass(frozen=True)
class JudgeRequest:
    """With a `group`, only its cases are judged."""

    spec: SpecRequest
    checks: CheckOptions
    evidence: Evidence
    group: CaseGroup | None = None


@dataclass(frozen=True)
class ReplayRequest:
    answer: AnswerFile
    check: CheckOptions
    arguments: PackedTree
    wrong: WrongArray | None
    starter: str


@dataclass(frozen=True)
class TraceRequest:
    """`words` are arguments as typed. Without any, the first of `signatures` is traced."""

    answer: AnswerFile
    signatures: tuple[PackedTree, ...]
    words: tuple[str, ...]
    has_assertions: bool
    seconds: float


@dataclass(frozen=True)
class Traced:
    """A trace; or why there is none, and what to do if the typed arguments are to blame."""

    trace: Trace | None = None
    refusal: str = ""
    advice: str = ""


@dataclass(frozen=True)
class Recorded:
    """`postponed` are the keys of the checks that cannot work from the recording."""

    recording: Recording
    postponed: tuple[str, ...]


@dataclass(frozen=True)
class Judgement:
    """`postponed` has the checks that a handout could not decide, each with its warning, if any."""

    problem: Problem | None = None
    postponed: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Done:
    """The reply of a job that has nothing to tell."""


def job(function: Callable[[Report, _Request], object]) -> Callable[..., object]:
    """The child's end of `ask`. Whatever the function raises is not the answer's doing."""

    @functools.wraps(function)
    def run(report: Report, request: object) -> object:
        try:
            kind = typing.get_type_hints(function)["request"]
            return to_json(function(report, from_json(kind, request)))
        except Doubted as doubted:
            return {"doubt": to_json(doubted.doubt)}
        except Exception as error:
            return {"doubt": to_json(our_fault(error))}

    return run


def ask(
    child: Child,
    name: str,
    request: object,
    reply: type[_Reply],
    seconds: float,
    hear: Hear | None = None,
) -> _Reply:
    """Run a job such as `working:examine`. ValueError if what comes back is not a `reply`."""
    data = child.run(f"jaxcrimes.grading.jobs.{name}", seconds, hear, request=to_json(request))
    if isinstance(data, dict) and "doubt" in data:
        raise Doubted(from_json(Doubt, data["doubt"]))
    try:
        return from_json(reply, data)
    except RecursionError:
        raise ValueError("its reply is nested too deeply") from None

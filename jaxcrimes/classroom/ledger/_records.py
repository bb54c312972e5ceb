"""The records that a ledger is made of. docs/formats.md describes their stored form."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, field
from datetime import datetime

from jaxcrimes.classroom._people import Person
from jaxcrimes.classroom.intake import ClassList, Entries, Mark
from jaxcrimes.course import Course
from jaxcrimes.grading import DEFAULT_TIMEOUT
from jaxcrimes.records import Verdict


@dataclass(frozen=True)
class Pack:
    """What tells a corrected pack from another one.

    Attributes:
        folder: Its path from the output folder, or "" for the built-in pack.
        functions: The name of each kata's function, by the kata's id.
    """

    name: str
    folder: str
    functions: dict[str, str]
    has_model_answers: bool

    @classmethod
    def of(cls, course: Course, folder: str) -> Pack:
        functions = {kata.id: kata.function for kata in course.katas}
        has_answers = any(kata.solution is not None for kata in course.katas)
        return cls(course.name, folder, functions, has_answers)


@dataclass(frozen=True)
class Settings:
    """What is graded, and how.

    Attributes:
        katas: The ids of those that are set.
        is_whole_pack: Whether a kata that the pack gains is set too.
        entries: What `--entries` said, by the path of the download.
    """

    seed: int
    katas: tuple[str, ...] = ()
    is_whole_pack: bool = True
    timeout: float = DEFAULT_TIMEOUT
    zip_encoding: str | None = None
    entries: dict[str, Entries] = field(default_factory=dict)


@dataclass(frozen=True)
class Policy:
    """How verdicts become marks and feedback. A change to it runs no answer again.

    Attributes:
        late_penalty: The percentage that is taken off late answers.
        weights: Of the checks, in place of the pack's.
        out_of: What the total is scaled to.
        column: The heading of the assignment in Canvas's gradebook.
        marks: In the order in which they were given. Of two for one answer, the later counts.
        handout: The name of the folder that students got the pack in.
        due: In ISO form. Any time without an offset is in `time_zone`.
        grace: The minutes after `due` in which work is still on time.
        late_per_day, late_cap: Percentages: what each day adds to the penalty, and its limit.
        groups: Whether one member's submission counts for their group in the roster.
    """

    late_penalty: float | None = None
    weights: dict[str, float] | None = None
    out_of: float | None = None
    column: str | None = None
    roster: ClassList | None = None
    marks: tuple[Mark, ...] = ()
    handout: str | None = None
    due: str | None = None
    time_zone: str | None = None
    grace: int | None = None
    late_per_day: float | None = None
    late_cap: float | None = None
    groups: bool | None = None


@dataclass(frozen=True)
class OldAnswer:
    """An answer of which only the result is left, from a folder that had no ledger.

    Attributes:
        failure: Why it has no score, if it has none.
        answer_digest, kata_digest: Those of what was graded.
        replaced: The digests of the answers that it came after.
    """

    file: str
    verdict: Verdict | None
    failure: str
    flags: tuple[str, ...]
    late: bool | None
    answer_digest: str
    kata_digest: str
    replaced: tuple[str, ...]


@dataclass(frozen=True)
class Arrival:
    """One submission.

    Attributes:
        files: Its key in the file store. It is empty if there are only `old_answers`.
        received: When the ledger first saw it, in UTC.
        order: A number from Canvas or Blackboard that is larger for a later submission.
        late: What the download or the roster says, if either does.
        doubts: Sentences about whose it is.
        is_after_feedback: Whether the student may have seen the seed before handing it in.
        is_repeat: Whether these very files came before, and others since.
        not_for: The katas that `--update --katas` kept it from answering.
        old_answers, old_problems: By kata id, and for the submission as a whole.
        submitted: When it was handed in, if a roster says.
    """

    person: Person
    files: str
    received: str = ""
    order: int | None = None
    late: bool | None = None
    doubts: tuple[str, ...] = ()
    is_after_feedback: bool = False
    is_repeat: bool = False
    not_for: tuple[str, ...] = ()
    old_answers: dict[str, OldAnswer] = field(default_factory=dict)
    old_problems: tuple[str, ...] = ()
    submitted: str = ""

    @property
    def time(self) -> str:
        """When it was handed in, or "". Blackboard's number is the time of the attempt."""
        if self.person.system == "Blackboard" and not self.submitted:
            with contextlib.suppress(ValueError):
                return datetime.strptime(str(self.order), "%Y%m%d%H%M%S").isoformat(" ", "minutes")
        return self.submitted


@dataclass(frozen=True)
class History:
    """One student's submissions, the earliest first."""

    arrivals: tuple[Arrival, ...]

    @property
    def person(self) -> Person:
        """As the last download with an id names them; a folder that was sent by e-mail has none."""
        people = [arrival.person for arrival in self.arrivals]
        return next((person for person in reversed(people) if person.id), people[0])

"""Decides, from all of a student's submissions, which answer counts and whether it is late."""

from __future__ import annotations

import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from jaxcrimes.classroom._results import (
    Assignment,
    Item,
    Part,
    Result,
    Stamp,
    answer_digest,
    digest_of,
    is_built_in,
    is_digest_of,
)
from jaxcrimes.classroom._student_grader import StudentGrader, Work, describe
from jaxcrimes.classroom.intake import HandIn, Writing, find_answer, find_writing, problems_of
from jaxcrimes.classroom.ledger import Arrival, FileStore, History, Ledger, OldAnswer
from jaxcrimes.course import Course, Kata, Written
from jaxcrimes.course.syntax import essence

# How much of an answer a submission holds. A later one with less leaves the earlier standing.
_NOTHING, _UNREADABLE, _WITHOUT_THE_FUNCTION, _WHOLE = range(4)
_EARLIEST_FIRST = [False, None, True]
_DAMAGED = "A later submission has no readable answer to this, so the earlier one stands."
_STARTER = "The latest answer is the untouched starter, and it replaced an earlier one."
_EARLIER = "This is from an earlier submission: a later one has nothing between the markers."
_NOT_STORED = "The files of this submission are not at hand. Give its download again."
_RETURNED = "This answer had been replaced by one that fails. Check which should count."


@dataclass(frozen=True)
class _Version:
    """What one submission has for one kata. `graded` runs it, or recalls its verdict.

    `source` is None if there is no answer, or if only its result was stored.
    """

    arrival: Arrival
    completeness: int
    graded: Callable[[], Item]
    late: bool | None
    digest: str = ""
    source: str | None = None
    replaced: tuple[str, ...] = ()


class HistoryGrader:
    """Grades only the versions that can decide a mark."""

    def __init__(
        self, assignment: Assignment, ledger: Ledger, store: FileStore, grader: StudentGrader
    ) -> None:
        self._assignment, self._ledger = assignment, ledger
        self._store, self._grader = store, grader

    def result(self, history: History, on_item: Callable[[], None]) -> Result:
        katas, late = self._assignment.katas, None
        versions: list[list[_Version]] = [[] for _ in katas]
        problems: dict[str, Sequence[str]] = {}
        stamps: dict[int, Stamp] = {}
        hand_ins: list[tuple[Arrival, Stamp, HandIn | None]] = []
        after = ""
        for arrival in history.arrivals:
            # Work that comes with no time, as by e-mail, is no earlier than what came before it.
            late = (late or None) if arrival.late is None else arrival.late
            stamps[id(arrival)] = Stamp(late, arrival.time, after if arrival.late is None else "")
            after = arrival.time or after
            found, problems[arrival.files], hand_in = self._read(arrival, late)
            hand_ins.append((arrival, stamps[id(arrival)], hand_in))
            for kata, known, version in zip(katas, versions, found, strict=True):
                known += [version] * (not known or kata.id not in arrival.not_for)
        items, counted = [], set[str]()
        for kata, known in zip(katas, versions, strict=True):
            version, item = _standing(known)
            same = functools.partial(_is_the_same, kata, version, item)
            # The earliest counts. Asking about a version may grade it, so few are asked about.
            by_lateness = sorted(known, key=lambda each: _EARLIEST_FIRST.index(each.late))
            late = next(v.late for v in by_lateness if v.late is version.late or same(v))
            timed = filter(same, known) if self._ledger.policy.due else ()
            items.append(
                replace(item, late=late, stamps=tuple(stamps[id(v.arrival)] for v in timed))
            )
            counted.add(version.arrival.files)
            on_item()
        last = history.arrivals[-1].files
        shown = [problem for files in problems if files in counted for problem in problems[files]]
        if last not in counted:
            shown += [f"In the latest submission: {p} Earlier work stands." for p in problems[last]]
        doubts = dict.fromkeys(doubt for arrival in history.arrivals for doubt in arrival.doubts)
        result = Result(history.person, tuple(items), tuple(dict.fromkeys(shown)), tuple(doubts))
        course = self._assignment.course
        parts = tuple(_part(*pair, hand_ins, course) for pair in self._assignment.written)
        upload = next((a for a in reversed(history.arrivals) if a.person.id), history.arrivals[-1])
        return replace(result, parts=parts, uploader=upload.person, attachment=upload.order)

    def _read(
        self, arrival: Arrival, late: bool | None
    ) -> tuple[list[_Version], Sequence[str], HandIn | None]:
        """A version for each kata, what is wrong with the submission as a whole, and its files."""
        course, katas = self._assignment.course, self._assignment.katas
        if not arrival.files:
            return (
                [_old_version(arrival, kata, course) for kata in katas],
                arrival.old_problems,
                None,
            )
        try:
            files, seeds = self._store.files_of(arrival.files), self._ledger.seeds_for(arrival)
            work = Work(arrival.files, files, seeds, self._ledger.settings.zip_encoding)
            hand_in = self._grader.read(work)
            answers = [find_answer(kata, hand_in, course.katas) for kata in katas]
        except Exception as error:  # Even a bug of ours must not stop the class, or score a zero.
            failure = f"The files could not be unpacked. {describe(error)}"
            return (
                [_fixed(arrival, _WHOLE, Item(k, "", None, failure, late=late)) for k in katas],
                (),
                None,
            )
        versions = []
        for kata, answer in zip(katas, answers, strict=True):
            if (source := answer.source(kata)) is None:
                completeness = _UNREADABLE if answer.unreadable else _NOTHING
            else:
                completeness = _WHOLE if kata.function in source else _WITHOUT_THE_FUNCTION
            graded = functools.cache(functools.partial(self._grader.grade, work, kata, answer))
            digest = answer_digest(source)
            versions.append(_Version(arrival, completeness, graded, late, digest, source))
        return versions, problems_of(hand_in, answers), hand_in


def _part(
    kata: Kata,
    written: Written,
    hand_ins: Sequence[tuple[Arrival, Stamp, HandIn | None]],
    course: Course,
) -> Part:
    """The latest that was written. A submission with none leaves the earlier standing."""
    writing, versions = Writing(notes=(_NOT_STORED,)), list[tuple[str, Stamp]]()
    for arrival, stamp, hand_in in hand_ins:
        if versions and (arrival.is_repeat or kata.id in arrival.not_for):
            continue
        if hand_in:
            new = find_writing(kata, written, hand_in, course.katas)
            new = replace(
                new, attachments=tuple(dict(writing.attachments + new.attachments).items())
            )
            if writing.answers and not new.answers:
                new = replace(new, answers=writing.answers, notes=(_EARLIER, *new.notes))
            writing = new
        versions.append((_digest_of_writing(writing), stamp))
    stamps = tuple(stamp for digest, stamp in versions if digest == versions[-1][0])
    late = min((stamp.late for stamp in stamps), key=_EARLIEST_FIRST.index)
    return Part(kata, written, writing, late=late, answer_digest=versions[-1][0], stamps=stamps)


def _digest_of_writing(writing: Writing) -> str:
    """It does not change with a file's name, or with the spaces in its text."""
    files = sorted({hashlib.sha256(data).hexdigest() for _, data in writing.attachments})
    # An answer in a document is the same answer when the code beside it changes.
    has_document = any(
        n.lower().endswith((".pdf", ".docx", ".odt")) for n, _ in writing.attachments
    )
    shown = writing.answers or (() if has_document else writing.everything)
    words = [word for _, pieces in shown for piece in pieces for word in piece.text.split()]
    return digest_of([words, files])[:8]


def _standing(versions: Sequence[_Version]) -> tuple[_Version, Item]:
    """The latest answer, unless it is damaged, or is one that had been replaced before."""
    standing, returned, flags = versions[0], None, list[str]()
    replaced = {*standing.replaced}
    for version in versions[1:]:
        if version.completeness < standing.completeness:
            flags += [_DAMAGED] * (version.completeness > _NOTHING)
        elif _came_before(version, versions[0]):
            returned = version
        else:
            replaced |= {standing.digest} if standing.completeness == _WHOLE else set()
            standing, returned, flags = version, None, []
    item = standing.graded()
    if returned and item.status != "passed" and returned.graded().status == "passed":
        standing, item, flags = returned, returned.graded(), [_RETURNED]
    replaced -= {"", standing.digest}
    flags += [_STARTER] * bool(replaced and item.verdict and item.verdict.untouched)
    return standing, replace(item, flags=(*item.flags, *flags), replaced=tuple(sorted(replaced)))


def _came_before(version: _Version, first: _Version) -> bool:
    """It may have been handed in again, or be a stale copy in a new download."""
    return version.arrival.is_repeat or version.digest in first.replaced


def _is_the_same(kata: Kata, standing: _Version, item: Item, version: _Version) -> bool:
    """Whether it has the code of the version that counts, and fares the same with its own files."""

    def code(version: _Version) -> object:
        return version.source and essence(version.source, kata.function)

    is_same = version.digest == standing.digest or code(version) == code(standing) is not None
    return version is standing or (is_same and _outcome(version.graded()) == _outcome(item))


def _outcome(item: Item) -> object:
    failed = item.verdict and item.verdict.failed_check
    return item.status, failed and failed.name


def _fixed(arrival: Arrival, completeness: int, item: Item) -> _Version:
    return _Version(
        arrival, completeness, lambda: item, item.late, item.answer_digest, None, item.replaced
    )


def _old_version(arrival: Arrival, kata: Kata, course: Course) -> _Version:
    """The files behind such a result were not stored, so it cannot be graded again."""
    again = "Give its download again, with `--update`."
    if (old := arrival.old_answers.get(kata.id)) is None:
        why = f"This student's work was graded before this kata was set. {again}"
        return _fixed(arrival, _NOTHING, Item(kata, kata.file_name, None, why))
    item = _old_item(kata, old)
    if item.status == "missing":
        return _fixed(arrival, _NOTHING, item)
    if not is_digest_of(kata, old.kata_digest):
        why = f"The kata has changed since this was graded. {again}"
        # An upgrade can change a built-in kata, and must not take marks away.
        flagged = replace(item, flags=(*item.flags, why))
        item = flagged if is_built_in(course) else replace(item, verdict=None, failure=why)
    elif item.failure:
        item = replace(item, failure=f"{item.failure} {again}")
    return _fixed(arrival, _UNREADABLE if item.status == "error" else _WHOLE, item)


def _old_item(kata: Kata, old: OldAnswer) -> Item:
    item = Item(kata, old.file, old.verdict, old.failure, old.flags, old.kata_digest, old.replaced)
    return replace(item, late=old.late, answer_digest=old.answer_digest)

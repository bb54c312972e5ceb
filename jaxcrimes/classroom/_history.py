"""Decides, from all of a student's submissions, which answer counts and whether it is late."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from jaxcrimes.classroom._results import (
    Assignment,
    Item,
    Result,
    answer_digest,
    is_built_in,
    is_digest_of,
)
from jaxcrimes.classroom._student_grader import StudentGrader, Work, describe
from jaxcrimes.classroom.intake import find_answer, problems_of
from jaxcrimes.classroom.ledger import Arrival, FileStore, History, Ledger, OldAnswer
from jaxcrimes.course import Course, Kata
from jaxcrimes.course.syntax import essence

# How much of an answer a submission holds. A later one with less leaves the earlier standing.
_NOTHING, _UNREADABLE, _WITHOUT_THE_FUNCTION, _WHOLE = range(4)
_EARLIEST_FIRST = [False, None, True]
_DAMAGED = "A later submission has no readable answer to this, so the earlier one stands."
_STARTER = "The latest answer is the untouched starter, and it replaced an earlier one."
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
        for arrival in history.arrivals:
            # Work that comes with no time, as by e-mail, is no earlier than what came before it.
            late = (late or None) if arrival.late is None else arrival.late
            found, problems[arrival.files] = self._read(arrival, late)
            for kata, known, version in zip(katas, versions, found, strict=True):
                known += [version] * (not known or kata.id not in arrival.not_for)
        items, counted = [], set[str]()
        for kata, known in zip(katas, versions, strict=True):
            version, item = _standing(known)
            items.append(replace(item, late=_lateness(kata, known, version, item)))
            counted.add(version.arrival.files)
            on_item()
        last = history.arrivals[-1].files
        shown = [problem for files in problems if files in counted for problem in problems[files]]
        if last not in counted:
            shown += [f"In the latest submission: {p} Earlier work stands." for p in problems[last]]
        doubts = dict.fromkeys(doubt for arrival in history.arrivals for doubt in arrival.doubts)
        return Result(history.person, tuple(items), tuple(dict.fromkeys(shown)), tuple(doubts))

    def _read(self, arrival: Arrival, late: bool | None) -> tuple[list[_Version], Sequence[str]]:
        """A version for each kata, and what is wrong with the submission as a whole."""
        course, katas = self._assignment.course, self._assignment.katas
        if not arrival.files:
            return [_old_version(arrival, kata, course) for kata in katas], arrival.old_problems
        try:
            files, seeds = self._store.files_of(arrival.files), self._ledger.seeds_for(arrival)
            work = Work(arrival.files, files, seeds, self._ledger.settings.zip_encoding)
            hand_in = self._grader.read(work)
            answers = [find_answer(kata, hand_in, course.katas) for kata in katas]
        except Exception as error:  # Even a bug of ours must not stop the class, or score a zero.
            failure = f"The files could not be unpacked. {describe(error)}"
            return [
                _fixed(arrival, _WHOLE, Item(k, "", None, failure, late=late)) for k in katas
            ], ()
        versions = []
        for kata, answer in zip(katas, answers, strict=True):
            if (source := answer.source(kata)) is None:
                completeness = _UNREADABLE if answer.unreadable else _NOTHING
            else:
                completeness = _WHOLE if kata.function in source else _WITHOUT_THE_FUNCTION
            graded = functools.cache(functools.partial(self._grader.grade, work, kata, answer))
            digest = answer_digest(source)
            versions.append(_Version(arrival, completeness, graded, late, digest, source))
        return versions, problems_of(hand_in, answers)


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


def _lateness(
    kata: Kata, versions: Sequence[_Version], standing: _Version, item: Item
) -> bool | None:
    """That of the earliest version with the same code, if it fares the same with its own files."""

    def code(version: _Version) -> object:
        return version.source and essence(version.source, kata.function)

    for version in sorted(versions, key=lambda version: _EARLIEST_FIRST.index(version.late)):
        if version.late is standing.late:
            break
        is_same = version.digest == standing.digest or code(version) == code(standing) is not None
        if is_same and _outcome(version.graded()) == _outcome(item):
            return version.late
    return standing.late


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
    digests = old.answer_digest, old.kata_digest
    return Item(
        kata, old.file, old.verdict, old.failure, old.flags, old.late, *digests, old.replaced
    )

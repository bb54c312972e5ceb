"""An assignment's facts, and how a download, a roster or a sheet of marks adds to them."""

from __future__ import annotations

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from jaxcrimes.classroom._enrolment import rows_of
from jaxcrimes.classroom._people import Directory, Person, pair_up
from jaxcrimes.classroom._results import digest_of
from jaxcrimes.classroom.intake import ClassList, Mark
from jaxcrimes.classroom.ledger._records import Arrival, History, Pack, Policy, Settings
from jaxcrimes.records import FORMAT


@dataclass
class Ledger:
    """Giving it the same facts a second time changes nothing.

    Attributes:
        downloads: A digest of each download that it has seen.
        left_out: The entries of those downloads that belong to no student.
        secret: From it come the seeds that no student has seen.
    """

    pack: Pack
    settings: Settings
    policy: Policy = field(default_factory=Policy)
    students: tuple[History, ...] = ()
    downloads: tuple[str, ...] = ()
    left_out: tuple[str, ...] = ()
    secret: str = field(default_factory=secrets.token_hex)
    format: int = FORMAT

    @property
    def people(self) -> list[Person]:
        """Each student, also known by whatever the roster calls them."""
        people = [history.person for history in self.students]
        rows = rows_of(people, self.policy.roster) if self.policy.roster else {}
        for index, (first, *partners) in rows.items():
            if not partners:
                aliases = (first.person.name, *first.person.aliases)
                people[index] = replace(people[index], aliases=aliases)
        return people

    def seeds_for(self, arrival: Arrival) -> list[int]:
        """Work that could be fitted to the class's seed gets a second, made for its files alone."""
        own_seed = int(digest_of([self.secret, arrival.files]), 16) % 2**31
        return [self.settings.seed, *[own_seed] * arrival.is_after_feedback]

    def has_seen(self, download: Sequence[Arrival]) -> bool:
        return _digest(download) in self.downloads

    def add_download(self, download: Sequence[Arrival]) -> list[str]:
        """Returns what the instructor should know of it."""
        people, is_new = self.people, not self.has_seen(download)
        pairs = pair_up([arrival.person for arrival in download], people)
        directory, students, notices = Directory(people), list(self.students), []
        for index, arrival in enumerate(download):
            if index in pairs:
                history = students[pairs[index]] = _with(students[pairs[index]], arrival, is_new)
                notices += _notices(history, arrival)
            elif is_new:
                namesakes = [i for i in directory.find(arrival.person) if i not in pairs.values()]
                others = " or ".join(people[i].label for i in namesakes)
                doubts = [f"This may be {others} again. It has a row of its own."] * bool(others)
                students.append(History((replace(arrival, doubts=(*arrival.doubts, *doubts)),)))
        self.students = tuple(students)
        self.downloads += (_digest(download),) * is_new
        return notices

    def add_lateness(self, roster: ClassList, download: Sequence[Arrival]) -> None:
        """A roster speaks of the work in the download that came with it, or else of the latest."""
        students, given = list(self.students), {(a.person, a.files) for a in download}
        for index, rows in rows_of([history.person for history in students], roster).items():
            said = [row.late for row in rows if row.late is not None]
            time = max(row.submitted for row in rows)
            arrivals = list(students[index].arrivals)
            places = [i for i, a in enumerate(arrivals) if (a.person, a.files) in given]
            place = max(places, default=len(arrivals) - 1)
            # An old roster that is given again knows nothing of the work that came since.
            is_current = place == len(arrivals) - 1 and bool(places or not download)
            # Moodle calls a student late once they hand in again, even with the same files.
            is_moodle = rows[0].person.system == "Moodle"
            if said:
                may_overrule = is_current and not (all(said) and is_moodle)
                arrivals[place] = _dated(arrivals[place], all(said), may_overrule)
            # A time that earlier work has is from an old roster too.
            if time and all(time != earlier.submitted for earlier in arrivals[:place]):
                known = arrivals[place].submitted or time
                time = min(known, time) if is_moodle else time if is_current else known
                arrivals[place] = replace(arrivals[place], submitted=time)
            students[index] = History(tuple(arrivals))
        self.students = tuple(students)

    def add_marks(self, file: str, marks: Sequence[Mark]) -> None:
        """They replace all that this sheet held. A row that is unchanged keeps its place."""
        new = {_row(mark): replace(mark, file=file) for mark in marks}
        kept = [m for m in self.policy.marks if m.file != file or _row(m) in new]
        known = {_row(mark) for mark in kept if mark.file == file}
        added = [mark for row, mark in new.items() if row not in known]
        self.policy = replace(self.policy, marks=(*kept, *added))


def _digest(download: Sequence[Arrival]) -> str:
    return digest_of(sorted([a.person.label, a.files, str(a.order)] for a in download))


def _with(history: History, arrival: Arrival, is_new_download: bool) -> History:
    arrivals = list(history.arrivals)
    same = [
        i for i, a in enumerate(arrivals) if (a.files, a.order) == (arrival.files, arrival.order)
    ]
    # With no number to go by, earlier files in a new download may have been handed in again.
    may_be_later = is_new_download and arrival.order is None and len(arrivals) - 1 not in same
    if same and not may_be_later:
        known = arrivals[same[-1]]
        arrivals[same[-1]] = replace(
            _dated(known, arrival.late, may_overrule=arrival.late is False),
            person=arrival.person if is_new_download and arrival.person.id else known.person,
            not_for=tuple(kata for kata in known.not_for if kata in arrival.not_for),
        )
    else:
        later = (i for i, a in enumerate(arrivals) if (a.order or 0) > (arrival.order or 0) > 0)
        arrivals.insert(next(later, len(arrivals)), replace(arrival, is_repeat=bool(same)))
    return History(tuple(arrivals))


def _dated(arrival: Arrival, late: bool | None, may_overrule: bool) -> Arrival:
    def chosen(known: bool | None) -> bool | None:
        return late if may_overrule or known is None else known

    old = {id: replace(each, late=chosen(each.late)) for id, each in arrival.old_answers.items()}
    return replace(arrival, late=chosen(arrival.late), old_answers=old)


def _notices(history: History, arrival: Arrival) -> list[str]:
    person, last, notices = history.person, history.arrivals[-1], []
    if person.name != arrival.person.name and not (person.id and person.id == arrival.person.id):
        notices.append(f"{arrival.person.label} was taken to be {person.label}.")
    if last.files != arrival.files or last.is_repeat:
        notices.append(
            f"{person.label}: this download has work that was since replaced, so the later one "
            f"stands{' unless only this one passes' * (last.files == arrival.files)}."
        )
    return notices


def _row(mark: Mark) -> object:
    who = mark.person.id or mark.person.name
    return who, mark.about, mark.says

"""Checks a command against the ledger, and works out the new ledger. It writes nothing."""

from __future__ import annotations

import contextlib
import os
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook
from jaxcrimes.classroom._lateness import check_deadline
from jaxcrimes.classroom._people import pair_up
from jaxcrimes.classroom._results import RESULTS, Assignment, Item, Result, is_built_in
from jaxcrimes.classroom._verdict_cache import CACHE
from jaxcrimes.classroom.intake import (
    Clues,
    Download,
    Entries,
    open_download,
    read_marks,
    read_roster,
)
from jaxcrimes.classroom.ledger import (
    LEDGER,
    Arrival,
    FileStore,
    Ledger,
    Pack,
    Policy,
    Settings,
    migrated,
    read_ledger,
)
from jaxcrimes.classroom.outputs import canvas_column
from jaxcrimes.course import Course, Kata
from jaxcrimes.errors import UsageError, UserError

# The flag that sets each field of the policy, and of the settings.
_POLICY = {
    "late-penalty": "late_penalty",
    "weights": "weights",
    "out-of": "out_of",
    "assignment": "column",
    "roster": "roster",
    "handout": "handout",
    "due": "due",
    "time-zone": "time_zone",
    "grace": "grace",
    "late-per-day": "late_per_day",
    "late-cap": "late_cap",
    "groups": "groups",
}
_SETTINGS = {"timeout": "timeout", "zip-encoding": "zip_encoding"}
_AFRESH = "`--start-again` sets the stored submissions aside and starts afresh."
_MOST_NAMED = 10


@dataclass(frozen=True)
class Request:
    """The arguments of `class grade`. None stands for one that was not given.

    Attributes:
        left_out: The katas that wait for a package, and are set only if they are named.
        forget: The flags whose stored values are dropped.
    """

    out: Path
    course: Course
    path: Path | None = None
    katas: tuple[Kata, ...] | None = None
    left_out: Sequence[Kata] = ()
    timeout: float | None = None
    seed: int | None = None
    update: bool = False
    start_again: bool = False
    forget: Sequence[str] = ()
    policy: Policy = field(default_factory=Policy)
    marks: Path | None = None
    roster: Path | None = None
    entries: Entries | None = None
    zip_encoding: str | None = None
    no_sandbox: bool = False


def stored_course(out: Path) -> Path | None:
    """The folder of the pack that was last used, unless that is the built-in one."""
    with contextlib.suppress(ValueError):
        if (ledger := read_ledger(out)) and ledger.pack.folder:
            if (folder := (out.resolve() / ledger.pack.folder).resolve()).is_dir():
                return folder
            cause = f"{out} was graded with the pack {ledger.pack.name}, which was in {folder}."
            raise UsageError(cause, "Say where it is now with `--course`.")
    return None


class Plan:
    """`remembered` are the settings that the command left to the ledger."""

    def __init__(self, request: Request, stack: contextlib.ExitStack) -> None:
        self.request, self.store = request, FileStore(request.out)
        self.remembered: list[str] = []
        self.warnings: list[str] = []
        self.download: Download | None = None
        self.ledger = ledger = self._opened_ledger()
        self._choose_settings()
        katas = self._chosen_katas()
        self.assignment = Assignment(request.course, katas, ledger.settings.timeout)
        canvas_column(ledger.policy, request.course.title)
        arrivals = self._add_download(request.path, stack) if request.path else []
        if request.roster and ledger.policy.roster:
            ledger.add_lateness(ledger.policy.roster, arrivals)
        if request.marks:
            self._add_marks(request.marks)
        check_deadline(ledger.policy, [a.time for each in ledger.students for a in each.arrivals])
        given = request.marks and self._from_out(request.marks)
        files = dict.fromkeys(mark.file for mark in ledger.policy.marks if mark.file != given)
        self.remembered += [f"your marks from {Path(file).name}" for file in files]

    def _opened_ledger(self) -> Ledger:
        request, out, course = self.request, self.request.out, self.request.course
        pack = Pack.of(course, "" if is_built_in(course) else self._from_out(course.folder))
        try:
            earlier = read_ledger(out) or migrated(out, course)
        except ValueError as error:
            if not request.start_again:
                path = out / (LEDGER if (out / LEDGER).exists() else RESULTS)
                advice = f"Restore it from a backup. {_AFRESH}"
                raise UserError(f"{path} is damaged ({error}).", advice) from None
            earlier = None
        if earlier and not request.start_again:
            _refuse_another_pack(earlier, pack, out)
            return replace(earlier, pack=pack)
        if request.path is None:
            cause = "`--start-again` needs a download." if earlier else f"{out} has no submissions."
            raise UsageError(cause, "Give the downloaded zip, or a folder of submissions.")
        if request.update and not request.start_again:
            self.warnings.append(f"There are no results in {out} to update, so it starts anew.")
        marks = earlier.policy.marks if earlier and not _difference(earlier, pack) else ()
        return Ledger(pack, Settings(random.SystemRandom().randrange(10**6)), Policy(marks=marks))

    def _choose_settings(self) -> None:
        request, ledger = self.request, self.ledger
        roster = read_roster(request.roster) if request.roster else None
        policy, forgotten = replace(request.policy, roster=roster), {*request.forget}
        # Another column may be worth other points.
        if policy.column and ledger.policy.column not in (None, policy.column):
            forgotten.add("out-of")
        seed = ledger.settings.seed if request.seed is None else request.seed

        def chosen(flags: dict[str, str], given: object, stored: object, default: object) -> dict:
            values = {}
            for flag, name in flags.items():
                value, usual = getattr(given, name), getattr(default, name)
                if value is None:
                    value = usual if flag in forgotten else getattr(stored, name)
                    self.remembered += [f"`--{flag}`"] * (value != usual)
                values[name] = value
            return values

        ledger.policy = replace(ledger.policy, **chosen(_POLICY, policy, ledger.policy, Policy()))
        settings = chosen(_SETTINGS, request, ledger.settings, Settings(seed))
        ledger.settings = replace(ledger.settings, seed=seed, **settings)

    def _chosen_katas(self) -> tuple[Kata, ...]:
        request, settings = self.request, self.ledger.settings
        by_id = {kata.id: kata for kata in request.course.katas}
        before = () if "katas" in request.forget else settings.katas
        is_whole = settings.is_whole_pack or not before
        if request.katas:
            named = tuple(kata.id for kata in request.katas)
            ids, is_whole = (*before, *named) if request.update else named, False
        elif is_whole and not (request.update and before):
            waiting = [kata for kata in request.left_out if kata.id not in before]
            self.warnings += [f"Left out: {kata.install_advice}" for kata in waiting]
            ids = tuple(id for id, kata in by_id.items() if kata not in waiting)
        else:
            ids = before
            self.remembered += ["`--katas`"] * (not is_whole)
        if lost := [id for id in before if id not in ids or id not in by_id]:
            keep = "Add `--update` to keep" if set(lost) <= by_id.keys() else "Restore the pack's"
            raise UsageError(
                f"This run would drop kata {', '.join(lost)} from {request.out}, with every "
                "student's mark for it.",
                f"{keep} kata {', '.join(lost)}, or `--forget katas` to drop it.",
            )
        ids = tuple(dict.fromkeys(ids))
        self.ledger.settings = replace(settings, katas=ids, is_whole_pack=is_whole)
        return tuple(by_id[id] for id in ids)

    def _add_download(self, path: Path, stack: contextlib.ExitStack) -> list[Arrival]:
        request, ledger = self.request, self.ledger
        self.download = download = self._opened_download(path, stack)
        named = [kata.id for kata in request.katas or self.assignment.katas]
        arrivals = [
            Arrival(
                student.person,
                self.store.note(student.files),
                datetime.now(UTC).isoformat(timespec="seconds"),
                student.order,
                student.late,
                tuple(student.doubts),
                is_after_feedback=(request.out / RESULTS).exists(),
                not_for=tuple(id for id in ledger.settings.katas if id not in named),
            )
            for student in download.students
        ]
        if not (request.update or ledger.has_seen(arrivals)):
            people = ledger.people
            here = pair_up([arrival.person for arrival in arrivals], people).values()
            if lost := [people[i].label for i in sorted({*range(len(people))} - {*here})]:
                raise UsageError(
                    f"This download lacks {len(lost)} of the students in {request.out}, whose "
                    f"work and marks would be dropped: {_some(lost)}.",
                    f"Add `--update` to keep them. {_AFRESH}",
                )
        self.warnings += ledger.add_download(arrivals)
        ledger.left_out = tuple(sorted({*ledger.left_out, *download.left_out}))
        return arrivals

    def _opened_download(self, path: Path, stack: contextlib.ExitStack) -> Download:
        request, ledger, settings = self.request, self.ledger, self.ledger.settings
        enrolled = ledger.policy.roster.students if ledger.policy.roster else ()
        known = [*(student.person for student in enrolled), *ledger.people]
        functions = {kata.function for kata in request.course.katas}
        ours = (CACHE, LEDGER)
        outs = [d for d in path.glob("*") if any((d / name).exists() for name in ours)]
        own = [request.out, *outs, request.course.folder, request.marks, request.roster]

        def opened(entries: Entries | None) -> Download:
            clues = Clues(functions, known, entries, settings.zip_encoding)
            return stack.enter_context(open_download(path, filter(None, own), clues))

        if entries := request.entries or settings.entries.get(self._from_out(path)):
            settings.entries[self._from_out(path)] = entries
            return opened(entries)
        try:
            return opened(None)
        except UserError:
            # What was said of an earlier download decides only where this one is unclear.
            if not settings.entries:
                raise
            self.remembered.append("`--entries`")
            return opened([*settings.entries.values()][-1])

    def _add_marks(self, path: Path) -> None:
        rows = read_marks(path, self.assignment.course, self.assignment.katas)
        blank = tuple(map(Item.not_handed_in, self.assignment.katas))
        results = [Result(history.person, blank) for history in self.ledger.students]
        # Only who is who matters here, and the times have not been checked yet.
        policy = replace(self.ledger.policy, due=None)
        marks = Gradebook.of(self.assignment, policy, results).resolve(rows)
        self.ledger.add_marks(self._from_out(path), marks)
        counting = {(mark.person, mark.about): mark for mark in self.ledger.policy.marks}
        for mark in marks:
            later = counting.get((mark.person, mark.about), mark)
            if later.says != mark.says and not (later.has_only_times or mark.has_only_times):
                self.warnings.append(
                    f"{mark.person.label}: the mark in {Path(later.file).name} was given later "
                    f"than that in {path.name}, and stands. Change either row to overrule it."
                )

    def _from_out(self, path: Path) -> str:
        """A path that still holds when a term's whole folder is moved."""
        with contextlib.suppress(ValueError):  # Windows has no path from one drive to another.
            return Path(os.path.relpath(path.resolve(), self.request.out.resolve())).as_posix()
        return path.resolve().as_posix()


def _difference(earlier: Ledger, pack: Pack) -> str:
    """How a pack is more than a correction of the ledger's, or "" if it is not."""
    if pack.name != earlier.pack.name:
        return f"are of the pack {earlier.pack.name}, not {pack.name}"
    for id in earlier.settings.katas:
        before, now = earlier.pack.functions.get(id), pack.functions.get(id)
        if before and now and before != now:
            return f"are of a pack whose kata {id} asks for `{before}`, not `{now}`"
    if earlier.pack.has_model_answers and not pack.has_model_answers:
        return "are of a pack with model answers, and this one, like a handout, has none"
    return ""


def _refuse_another_pack(earlier: Ledger, pack: Pack, out: Path) -> None:
    if difference := _difference(earlier, pack):
        raise UsageError(
            f"The results in {out} {difference}. This run would drop the marks of all "
            f"{len(earlier.students)} of its students.",
            f"Give the same `--course` as before, or `--out` a new folder. {_AFRESH}",
        )


def _some(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _MOST_NAMED} more" * (len(names) > _MOST_NAMED)
    return ", ".join(names[:_MOST_NAMED]) + more

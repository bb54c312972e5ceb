"""Reads and checks all that the instructor gave, so that no mistake shows only after grading."""

from __future__ import annotations

import contextlib
import dataclasses
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jaxcrimes.classroom._gradebook import Gradebook, Policy
from jaxcrimes.classroom._merging import merge
from jaxcrimes.classroom._people import Person, pair_up
from jaxcrimes.classroom._results import Assignment, Item, Result
from jaxcrimes.classroom._saved_verdicts import FOLDER
from jaxcrimes.classroom._stored import RESULTS, EarlierResults
from jaxcrimes.classroom.intake import (
    Clues,
    Entries,
    Mark,
    open_download,
    read_marks,
    read_roster,
)
from jaxcrimes.classroom.outputs import canvas_column
from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError

_FLAGS = {
    "late_penalty": "--late-penalty",
    "weights": "--weights",
    "out_of": "--out-of",
    "column": "--assignment",
    "roster": "--roster",
}


@dataclass(frozen=True)
class Options:
    """The flags of `class grade`. Without `names_katas`, an update grades those set before."""

    update: bool = False
    names_katas: bool = True
    policy: Policy = field(default_factory=Policy)
    marks: Path | None = None
    roster: Path | None = None
    entries: Entries | None = None
    zip_encoding: str | None = None


class Plan:
    """Who is graded on what. `assignment` holds the katas of the earlier results too, if any."""

    def __init__(
        self,
        path: Path,
        out: Path,
        assignment: Assignment,
        options: Options,
        stack: contextlib.ExitStack,
    ) -> None:
        self.options, self._out, course = options, out, assignment.course
        self.remembered: list[str] = []
        self.warnings: list[str] = []
        self.earlier = self._read_earlier()
        self.katas, self._carried = assignment.katas, []
        if options.update and self.earlier:
            before = self.earlier.katas(course)
            self.katas = self.katas if options.names_katas else before
            every = tuple(dict.fromkeys([*before, *self.katas]))
            assignment = dataclasses.replace(assignment, katas=every)
            self._carried = self.earlier.results(course)
        self.assignment = assignment
        self._policy = self._chosen_policy()
        canvas_column(self._policy, course.title)

        enrolled = self._policy.roster.students if self._policy.roster else ()
        known = [*(s.person for s in enrolled), *(result.person for result in self._carried)]
        functions = {kata.function for kata in course.katas}
        clues = Clues(functions, known, options.entries, options.zip_encoding)
        outs = [saved.parent for saved in path.glob(f"*/{FOLDER}")] if path.is_dir() else []
        own = [out, *outs, course.folder, *filter(None, (options.marks, options.roster))]
        self.download = stack.enter_context(open_download(path, own, clues))

        people = [student.person for student in self.download.students]
        self._returning = pair_up(people, [result.person for result in self._carried])
        if self.earlier and not options.update:
            before_now = [s.person for s in self.earlier.scores if s.handed_in]
            if gone := len(before_now) - len(pair_up(before_now, people)):
                self.warnings.append(
                    f"This download lacks {gone} of the students who were graded before. Without "
                    "`--update`, their marks are not in the new sheets."
                )
        if options.marks:
            self._read_marks(options.marks, people)

    def katas_for(self, index: int) -> Sequence[Kata]:
        """A student who is new to the results is graded on all that they hold."""
        return self.katas if index in self._returning else self.assignment.katas

    def gradebook(self, graded: Sequence[Result]) -> Gradebook:
        results, notices = merge(self._carried, graded, self.assignment.katas)
        results = self._with_roster_lateness(results)
        book = Gradebook.of(self.assignment, self._policy, results)
        book = Gradebook.of(self.assignment, _with_answers_noted(book), results)
        book.notices[:0] = notices
        return book

    def _read_earlier(self) -> EarlierResults | None:
        try:
            earlier = EarlierResults.read(self._out)
        except ValueError as error:
            cause = f"{self._out / RESULTS} is damaged ({error})."
            if self.options.update:
                advice = "Restore it, or leave out `--update` to start afresh."
                raise UserError(cause, advice) from None
            self.warnings.append(f"{cause} If it held marks of yours, give `--marks` again.")
            return None
        if self.options.update and earlier is None:
            self.warnings.append(
                f"There are no results in {self._out} to update, so it starts anew."
            )
        return earlier

    def _chosen_policy(self) -> Policy:
        """An update keeps each earlier choice that is not made again. Marks outlast any run."""
        options = self.options
        roster = read_roster(options.roster) if options.roster else None
        policy = dataclasses.replace(options.policy, roster=roster)
        if not self.earlier or self.earlier.course not in (None, self.assignment.course.name):
            return policy
        before = self.earlier.policy
        kept = {n: getattr(before, n) for n in _FLAGS if getattr(policy, n) is None}
        kept = {name: value for name, value in kept.items() if value}
        if policy.column:
            # Another column may be worth other points.
            kept.pop("out_of", None)
        flags = [f"`{_FLAGS[name]}`" for name in kept]
        if options.update:
            self.remembered += flags
            policy = dataclasses.replace(policy, **kept)
        elif flags:
            self.warnings.append(f"The last run had {', '.join(flags)}, and this one does not.")
        # A sheet that is given again replaces all that it held before.
        given = self._sheet_name(options.marks) if options.marks else None
        marks = tuple(mark for mark in before.marks if mark.file != given)
        names = dict.fromkeys(Path(mark.file).name for mark in marks)
        self.remembered += [f"your marks from {name}" for name in names]
        return dataclasses.replace(policy, marks=marks)

    def _sheet_name(self, path: Path) -> str:
        with contextlib.suppress(ValueError):  # Windows has no path from one drive to another.
            return Path(os.path.relpath(path.resolve(), self._out.resolve())).as_posix()
        return path.resolve().as_posix()

    def _read_marks(self, path: Path, people: list[Person]) -> None:
        rows = read_marks(path, self.assignment.course, self.assignment.katas)
        blank = tuple(map(Item.not_handed_in, self.katas))
        marks = self.gradebook([Result(person, blank) for person in people]).resolve(rows)
        earlier = self.earlier.policy.marks if self.earlier else ()
        unchanged = {(mark.person, mark.kata, mark.score) for mark in earlier}
        digests = self.earlier.answer_digests() if self.earlier else {}

        def stored(mark: Mark) -> Mark:
            # A score that was given before is about the answer that was there then.
            is_old = (mark.person, mark.kata, mark.score) in unchanged
            digest = digests.get((mark.person, mark.kata), "") if is_old else ""
            return dataclasses.replace(mark, file=self._sheet_name(path), answer_digest=digest)

        replaced = {(mark.person, mark.kata) for mark in marks}
        others = [m for m in self._policy.marks if (m.person, m.kata) not in replaced]
        self._policy = dataclasses.replace(self._policy, marks=(*others, *map(stored, marks)))

    def _with_roster_lateness(self, results: list[Result]) -> list[Result]:
        """Only from a roster that was given now: a stored one knows nothing of later work."""
        if not (self.options.roster and self._policy.roster):
            return results
        enrolled = self._policy.roster.students
        pairs = pair_up([result.person for result in results], [s.person for s in enrolled])
        for index, other in pairs.items():
            if (late := enrolled[other].late) is not None:
                items = tuple(dataclasses.replace(item, late=late) for item in results[index].items)
                results[index] = dataclasses.replace(results[index], items=items)
        return results


def _with_answers_noted(book: Gradebook) -> Policy:
    """A new mark is about the answer that has just been graded."""
    directory, marks = book.directory(), []
    for mark in book.policy.marks:
        items = [item for row in directory.find(mark.person) for item in book.results[row].items]
        digest = next((item.answer_digest for item in items if item.kata.id == mark.kata), "")
        marks.append(dataclasses.replace(mark, answer_digest=mark.answer_digest or digest))
    return dataclasses.replace(book.policy, marks=tuple(marks))

"""`%kata` and `%%kata`: the course, for those who only have a notebook."""

from __future__ import annotations

import collections
import shlex
from collections.abc import Callable
from pathlib import Path

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from rich.console import Group, RenderableType

from jaxcrimes.course import Course, Kata, load_course
from jaxcrimes.course.syntax import without_demo
from jaxcrimes.errors import UserError
from jaxcrimes.grading import DEFAULT_TIMEOUT, Grader, Submission, trace_answer
from jaxcrimes.integrations._cell_debug import debug_cell
from jaxcrimes.integrations._notebook import DOCTOR, display_screen
from jaxcrimes.render import (
    CORE_IS_DONE,
    answers_view,
    code_view,
    markdown_view,
    not_judged,
    own_failure,
    primer_view,
    prose,
    trace_view,
    verdict_view,
)
from jaxcrimes.study import explanation, fresh_seed

_USAGE = (
    "Write `%kata 3`, alone or with `hint`, `trace`, `debug`, `explain` or `solution` after it; or "
    "`%kata explain vmap`; or begin a cell with `%%kata 3`."
)


class KataMagic:
    """The notebook itself holds the learner's work, so nothing is written to disk."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._grader: Grader | None = None
        self._hints: collections.Counter[Kata] = collections.Counter()
        # Each kata's latest cell, and the seed of its verdict.
        self._graded: dict[Kata, tuple[str, int]] = {}
        self._passed: dict[Kata, str] = {}

    def close(self) -> None:
        if self._grader:
            self._grader.__exit__()
            self._grader = None

    def kata(self, line: str, cell: str | None = None) -> None:
        """Practise a jaxcrimes kata.

        %kata lists them. %kata 3 shows a brief, and puts the starter in a new cell. A cell that
        begins with %%kata 3 is graded. %kata 3 hint and %kata 3 solution help. %kata 3 trace and
        %kata 3 debug look inside the cell that was graded last. %kata 3 explain explains its
        crime, and %kata explain vmap a topic. Add --course DIR to use another pack, and --force to
        see a solution early.
        """
        try:
            display_screen(self._respond(line, cell))
        except UserError as error:
            said = str(error).replace("`jaxcrimes list`", "`%kata`")
            raise UsageError(said.replace("`jaxcrimes explain`", "`%kata explain`")) from None
        except Exception as error:
            raise UsageError(str(own_failure(error, DOCTOR))) from None
        except KeyboardInterrupt:
            self.close()
            raise

    def _respond(self, line: str, cell: str | None) -> RenderableType:
        try:
            words = [word.strip("\"'") for word in shlex.split(line, comments=True, posix=False)]
        except ValueError as error:
            raise UserError(f"{error}.", _USAGE) from None
        folder, option = None, ""
        if "--course" in words[:-1]:
            at = words.index("--course")
            folder, option = Path(words[at + 1]), f' --course "{words[at + 1]}"'
            del words[at : at + 2]
        course = load_course(folder)

        def typed(*words: str) -> str:
            return f"`%kata {' '.join(word for word in words if word != 'kata')}{option}`"

        if words[:1] == ["explain"] and cell is None:
            return Group(*explanation(" ".join(words[1:]), course, typed))
        if not words and cell is None:
            return self._list(course)
        kata = course.kata(words[0]) if words else None
        match words[1:]:
            case [] if kata and cell is not None:
                return self._grade(course, kata, cell, typed)
            case ["trace", *arguments] if kata:
                submission = Submission(kata, kata.file_name, self._source(kata, cell))
                trace = trace_answer(self._started_grader(), submission, arguments, DEFAULT_TIMEOUT)
                return trace_view(trace, course.first_katas, typed)
            case ["debug"] if kata:
                seed = self._graded[kata][1] if kata in self._graded else fresh_seed()
                return debug_cell(self._started_grader(), kata, self._source(kata, cell), seed)
            case ["explain"] if kata and cell is None:
                if kata.topic is None:
                    cause = f"Kata {kata.id} is not about one crime."
                    raise UserError(cause, f"{typed('explain')} lists the crimes and the primers.")
                return Group(*explanation(kata.topic.slug, course, typed))
            case [] if kata:
                self._shell.set_next_input(
                    f"%%kata {kata.id}{option}\n{without_demo(kata.starter)}"
                )
                advice = prose(
                    f"Mend it in a cell that begins with `%%kata {kata.id}{option}`, and run that."
                )
                primer = course.primer_before(kata)
                return Group(
                    *((primer_view(primer), "") if primer else ()),
                    prose(kata.heading, "bold"),
                    "",
                    markdown_view(kata.brief),
                    "",
                    code_view(without_demo(kata.starter)),
                    "",
                    advice,
                )
            case ["hint"] if kata and cell is None:
                number = self._hints[kata] = min(self._hints[kata] + 1, len(kata.hints))
                return prose(f"Hint {number} of {len(kata.hints)}: {kata.hints[number - 1]}")
            case ["solution", *force] if kata and cell is None:
                return self._solution(kata, force == ["--force"])
        raise UserError(_USAGE)

    def _list(self, course: Course) -> RenderableType:
        parts: list[RenderableType] = []
        for track in course.sections:
            parts += [prose(track.title, "bold")] if track.title else []
            for kata in track.katas:
                parts.append(
                    prose(f"{kata.id:<4}{kata.title}{' (passed)' * (kata in self._passed)}")
                )
            parts.append("")
        return Group(*parts[:-1], *self._core_note(course))

    def _core_note(self, course: Course) -> list[RenderableType]:
        is_done = course.is_core_done(self._passed.__contains__)
        return [prose(CORE_IS_DONE, "bold green")] if is_done else []

    def _started_grader(self) -> Grader:
        self._grader = self._grader or Grader(one_author=True, spare_core=True, in_a_row=True)
        return self._grader

    def _source(self, kata: Kata, cell: str | None) -> str:
        """Of this cell, or else of the one that was graded last, or else of the starter."""
        if cell is None:
            cell = self._graded[kata][0] if kata in self._graded else without_demo(kata.starter)
        # The blank line stands for the magic's own, so that line numbers are the cell's.
        return f"\n{cell}"

    def _grade(
        self, course: Course, kata: Kata, cell: str, typed: Callable[..., str]
    ) -> RenderableType:
        _, seed = self._graded[kata] = cell, fresh_seed()
        submission = Submission(kata, kata.file_name, self._source(kata, cell))
        verdict = self._started_grader().grade(submission, seed)
        if next_step := not_judged(verdict, DOCTOR):
            return Group(verdict_view(verdict), "", prose(next_step, "bold yellow"))
        if not verdict.passed:
            stuck = f"kata {kata.id}: {verdict.status}. Stuck? {typed(kata.id, 'hint')}"
            stuck += "".join(f" or {typed('explain', each.crime)}" for each in verdict.findings[:1])
            inside = f"Look inside: {typed(kata.id, 'trace')} or {typed(kata.id, 'debug')}"
            return Group(verdict_view(verdict), "", prose(stuck, "bold"), prose(inside))
        self._passed[kata] = cell
        compare = f" Compare with {typed(kata.id, 'solution')}." if kata.solution else ""
        praise = f"kata {kata.id}: passed.{compare}"
        parts: list[RenderableType] = [prose(praise, "bold green"), ""]
        parts += [markdown_view(kata.afterword), ""]
        parts += self._core_note(course)
        # A new kernel knows of no earlier passes, so the next kata is one that comes after this.
        later = course.katas[course.katas.index(kata) + 1 :]
        if left := [each for each in later if each not in self._passed and not each.install_advice]:
            parts.append(prose(f"Next: {typed(left[0].id)}"))
        return Group(verdict_view(verdict), "", *parts)

    def _solution(self, kata: Kata, force: bool) -> RenderableType:
        if kata.solution is None:
            raise UserError(f"This pack has no model answer for kata {kata.id}.")
        if kata in self._passed:
            return answers_view(self._passed[kata], kata.solution)
        if not force:
            raise UserError(
                f"You have not passed kata {kata.id} yet.", "Add `--force` to see it anyway."
            )
        return code_view(kata.solution)

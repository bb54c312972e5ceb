"""`%kata` and `%%kata`: the course, for those who only have a notebook."""

from __future__ import annotations

import collections
import shlex
from pathlib import Path

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from rich.console import Group, RenderableType

from jaxcrimes.course import Course, Kata, load_course
from jaxcrimes.course.syntax import without_demo
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, Submission
from jaxcrimes.integrations._notebook import DOCTOR, display_screen
from jaxcrimes.render import (
    answers_view,
    code_view,
    markdown_view,
    not_judged,
    own_failure,
    prose,
    verdict_view,
)
from jaxcrimes.study import fresh_seed

_USAGE = "Write `%kata 3`, `%kata 3 hint` or `%kata 3 solution`; or begin a cell with `%%kata 3`."


class KataMagic:
    """The notebook itself holds the learner's work, so nothing is written to disk."""

    def __init__(self, shell: InteractiveShell) -> None:
        self._shell = shell
        self._grader: Grader | None = None
        self._hints: collections.Counter[Kata] = collections.Counter()
        self._passed: dict[Kata, str] = {}

    def close(self) -> None:
        if self._grader:
            self._grader.__exit__()
            self._grader = None

    def kata(self, line: str, cell: str | None = None) -> None:
        """Practise a jaxcrimes kata.

        %kata lists them. %kata 3 shows a brief, and puts the starter in a new cell. A cell that
        begins with %%kata 3 is graded. %kata 3 hint and %kata 3 solution help. Add --course DIR to
        use another pack, and --force to see a solution early.
        """
        try:
            display_screen(self._respond(line, cell))
        except UserError as error:
            raise UsageError(str(error).replace("`jaxcrimes list`", "`%kata`")) from None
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
        if not words and cell is None:
            return self._list(course)
        kata = course.kata(words[0]) if words else None
        match words[1:]:
            case [] if kata and cell is not None:
                return self._grade(kata, cell)
            case [] if kata:
                self._shell.set_next_input(
                    f"%%kata {kata.id}{option}\n{without_demo(kata.starter)}"
                )
                advice = prose(
                    f"Mend it in a cell that begins with `%%kata {kata.id}{option}`, and run that."
                )
                return Group(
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
        lines = (
            f"{kata.id:<4}{kata.title}{' (passed)' * (kata in self._passed)}"
            for kata in course.katas
        )
        return prose("\n".join(lines))

    def _grade(self, kata: Kata, cell: str) -> RenderableType:
        self._grader = self._grader or Grader(one_author=True, spare_core=True, in_a_row=True)
        # The blank line stands for the magic's own, so that line numbers are the cell's.
        verdict = self._grader.grade(Submission(kata, kata.file_name, f"\n{cell}"), fresh_seed())
        if next_step := not_judged(verdict, DOCTOR):
            return Group(verdict_view(verdict), "", prose(next_step, "bold yellow"))
        if not verdict.passed:
            advice = prose(
                f"kata {kata.id}: {verdict.status}. Stuck? `%kata {kata.id} hint`", "bold"
            )
            return Group(verdict_view(verdict), "", advice)
        self._passed[kata] = cell
        praise = prose(
            f"kata {kata.id}: passed. Compare with `%kata {kata.id} solution`.", "bold green"
        )
        return Group(verdict_view(verdict), "", praise, "", markdown_view(kata.afterword))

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

"""What `jaxcrimes watch` shows, and what its keys do."""

from __future__ import annotations

import sys

import click
from rich.console import Group, RenderableType

from jaxcrimes.cli._feedback import announce_changed_starter, announce_core, say_heading
from jaxcrimes.cli._keys import key_presses
from jaxcrimes.cli._list import course_table
from jaxcrimes.cli._session import say
from jaxcrimes.cli._trace import TRACE_SECONDS
from jaxcrimes.errors import UserError
from jaxcrimes.grading import Grader, trace_answer
from jaxcrimes.render import (
    answers_view,
    markdown_view,
    not_judged,
    primer_view,
    progress_bar,
    prose,
    short_path,
    show,
    trace_view,
    verdict_view,
)
from jaxcrimes.study import Study
from jaxcrimes.study._watch import Watch


class WatchScreen:
    def __init__(self, study: Study, grader: Grader, watch: Watch) -> None:
        self._study, self._grader, self._watch = study, grader, watch
        self._is_terminal = sys.stdout.isatty()
        self._briefed: set[str] = set()
        # Shown under the next verdict too, so that a hint stays while it is being tried.
        self._aside: tuple[str, RenderableType] | None = None

    def run(self) -> None:
        actions = {
            "h": self._hint,
            "t": self._trace,
            "b": self._brief,
            "p": self._primer,
            "n": self._next,
            "l": self._list,
            "r": self._reset,
            "s": self._solution,
        }
        was_checking = False
        with key_presses() as keys_typed:
            while True:
                for key in keys_typed():
                    if key == "q":
                        return
                    if key in actions:
                        actions[key]()
                if self._watch.is_checking and not was_checking and self._is_terminal:
                    say(f"Checking kata {self._watch.kata.id}...", "dim")
                was_checking = self._watch.is_checking
                if verdict := self._watch.wait_briefly():
                    self._show_verdict()
                    if not self._is_terminal:
                        say(f"kata {verdict.id}: {'passed' if verdict.passed else 'failed'}")

    def _show_verdict(self) -> None:
        kata, verdict = self._watch.kata, self._watch.verdict
        parts: list[RenderableType] = []
        primer = None
        if kata.id not in self._briefed:
            self._briefed.add(kata.id)
            if primer := self._study.course.primer_before(kata):
                parts += [primer_view(primer), ""]
            parts += [markdown_view(kata.brief), ""]
        if verdict:
            parts += [verdict_view(verdict), ""]
        if verdict and (advice := not_judged(verdict)):
            parts += [prose(advice, "bold yellow"), ""]
        elif verdict and verdict.passed:
            offer = (
                "Press s to see the model answer beside yours, or " if kata.solution else "Press "
            )
            parts += [prose(f"Passed! {offer}n for the next kata.", "bold green"), ""]
        elif self._aside and self._aside[0] == kata.id:
            parts += [self._aside[1], ""]
        elif primer and self._is_terminal:
            parts += [prose(f"New topic: press p for the primer on {primer.name}.", "yellow")]
        self._draw(*parts)

    def _draw(self, *parts: RenderableType) -> None:
        kata, progress = self._watch.kata, self._study.progress
        if self._is_terminal:
            click.clear()
        say_heading(self._study, kata)
        show(Group(*parts))
        announce_changed_starter(self._study, kata)
        announce_core(self._study)
        if advice := kata.install_advice:
            say(advice, "bold yellow")
        if self._is_terminal:
            statuses = [progress.status(each) for each in self._study.course.katas]
            show(progress_bar(statuses.count("passed"), len(statuses)))
        say(f"Edit and save {short_path(str(self._study.workspace.file_for(kata)))}")
        self._say_keys()

    def _say_keys(self) -> None:
        kata = self._watch.kata
        more = "p:primer  " * (kata.id in self._study.course.primers)
        more += "s:solution  " * bool(self._study.progress.has_solved(kata) and kata.solution)
        if self._is_terminal:
            say(f"h:hint  t:trace  b:brief  {more}n:next  l:list  r:reset  q:quit", "bold")

    def _tell(self, text: str) -> None:
        self._aside = self._watch.kata.id, prose(text, "yellow")
        verdict = self._watch.verdict
        if self._is_terminal and verdict and not verdict.passed:
            self._show_verdict()
        else:
            self._draw(self._aside[1], "")

    def _hint(self) -> None:
        kata = self._watch.kata
        number = self._study.progress.reveal_hint(kata)
        self._tell(f"Hint {number} of {len(kata.hints)}: {kata.hints[number - 1]}")

    def _trace(self) -> None:
        kata = self._watch.kata
        say(f"Tracing kata {kata.id}...", "dim")
        try:
            trace = trace_answer(self._grader, self._study.read(kata), (), TRACE_SECONDS)
        except UserError as error:
            self._draw(prose(str(error), "yellow"), "")
        else:
            # The verdict has explained the crime already, and the screen may be short.
            self._draw(trace_view(trace, explains=False), "")

    def _brief(self) -> None:
        self._draw(markdown_view(self._watch.kata.brief), "")

    def _primer(self) -> None:
        """By itself, since it fills a small screen."""
        if primer := self._study.course.primer_before(self._watch.kata):
            click.clear()
            show(primer_view(primer))
            self._say_keys()

    def _next(self) -> None:
        if not self._watch.open_next():
            waits = any(kata.install_advice for kata in self._study.course.katas)
            self._tell(f"Every other kata is solved{', or needs a package' * waits}.")

    def _list(self) -> None:
        self._draw(course_table(self._study), "")

    def _reset(self) -> None:
        kata = self._watch.kata
        backup = self._study.reset(kata)
        self._watch.open(kata)
        kept = f" Your version is kept as {short_path(str(backup))}" if backup else ""
        self._tell(f"The file is the starter again.{kept}")

    def _solution(self) -> None:
        kata = self._watch.kata
        if kata.solution is None or not self._study.progress.has_solved(kata):
            self._tell(
                "There is no model answer to show yet."
                if kata.solution
                else "This pack has no model answers."
            )
            return
        own = self._study.read(kata).source or ""
        self._draw(answers_view(own, kata.solution), "", markdown_view(kata.afterword), "")

"""Mends a whole program: runs it, takes an edit that works, and runs it again."""

from __future__ import annotations

import collections
import functools
import math
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

from jaxcrimes.mending.drafts import Draft
from jaxcrimes.mending.one_run import Run, run_edited
from jaxcrimes.mending.patches import EditedFile
from jaxcrimes.script import Program

_MOST_RUNS = 40
_NUMBER = re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?")
_INSTALL_FOLDERS = {"site-packages", "dist-packages"}


@dataclass(frozen=True)
class Mended:
    """The edits that are kept, and how the program runs with them."""

    draft: Draft
    run: Run
    steps: tuple[str, ...] = ()

    @property
    def files(self) -> list[EditedFile]:
        return _files(self.draft)

    @property
    def is_clean(self) -> bool:
        return not (self.run.error or _certain(self.run))


class Mender:
    """`on_run` is called with the number of each run before it starts."""

    def __init__(self, program: Program, on_run: Callable[[int], None]) -> None:
        self._program, self._on_run, self._runs = program, on_run, 0
        self._failed: set[object] = set()
        self._folders = [Path.cwd().resolve()]
        if program.kind in ("script", "archive", "notebook"):
            self._folders.append(Path(program.name).resolve().parent)

    def mend(self) -> Mended:
        return self._go_on(Mended(Draft(), self._run(Draft())))

    def _run(self, draft: Draft) -> Run:
        self._runs += 1
        self._on_run(self._runs)
        sources = dict(zip(draft.originals, (each.after for each in _files(draft)), strict=True))
        return run_edited(self._program, sources)

    def _go_on(self, now: Mended) -> Mended:
        for edit in filter(None, (now.run.tried, *now.run.untried)):
            key = tuple((each.file, *(c.text for c in each.changes)) for each in edit.proposals)
            if self._runs >= _MOST_RUNS or key in self._failed:
                continue
            if not all(map(self._is_own, edit.texts)):
                continue
            draft = functools.reduce(Draft.with_, edit.proposals, now.draft)
            after = Mended(draft, self._run(draft), (*now.steps, _step(edit, now.run)))
            if _is_progress(now.run, after.run) and self._prints_the_same(now, after):
                end = self._go_on(after)
                if _may_keep(edit, now.run, end, is_last=end is after):
                    return end
            self._failed.add(key)
            if edit is now.run.tried:  # It must not be shown as one that works.
                diagnosis = replace(now.run.diagnosis, edits=())
                now = replace(now, run=replace(now.run, diagnosis=diagnosis))
        return now

    def _prints_the_same(self, before: Mended, after: Mended) -> bool:
        """As far as the program got before, since the edited code may have had other callers.

        A second run without the edit tells which lines, such as times, differ anyway.
        """
        changed = _changed_lines(before.run, after.run) if before.run.error else set()
        return not changed or changed <= _changed_lines(before.run, self._run(before.draft), 0)

    def _is_own(self, file: str) -> bool:
        """Python source in the current folder or the program's, and in no installed package."""
        path = Path(file).resolve()
        is_inside = any(map(path.is_relative_to, self._folders))
        is_source = path.is_file() and path.suffix != ".ipynb"
        return is_inside and is_source and _INSTALL_FOLDERS.isdisjoint(path.parts)


def _files(draft: Draft) -> list[EditedFile]:
    return [EditedFile.of(file, old, draft.texts[file]) for file, old in draft.originals.items()]


def _certain(run: Run) -> collections.Counter[str]:
    return collections.Counter(each.rule for each in run.diagnosis.findings if each.is_certain)


def _changed_lines(old: Run, new: Run, tolerance: float = 1e-3) -> set[int]:
    """The lines that both printed, with other numbers."""
    changed = set()
    for at, pair in enumerate(zip(old.output, new.output, strict=False)):
        first, second = (list(map(float, _NUMBER.findall(line))) for line in pair)
        is_close = functools.partial(math.isclose, rel_tol=tolerance)
        if len(first) != len(second) or not all(map(is_close, first, second)):
            changed |= set() if "Tracer" in pair[0] else {at}
    return changed


def _is_progress(before: Run, after: Run) -> bool:
    if not before.error:
        return not after.error and _certain(after) < _certain(before)
    return after.error != before.error or after.tried is not None


def _may_keep(edit: Draft, before: Run, end: Mended, is_last: bool) -> bool:
    """One that no call has tried needs a clean run. Any other must not itself raise later."""
    if edit is not before.tried:
        return end.is_clean or not before.error
    place = end.run.diagnosis.raised_at
    if not (is_last and place and place.file in edit.texts):
        return True
    return f"{place.text}\n" in edit.originals[place.file]


def _step(edit: Draft, run: Run) -> str:
    first = edit.proposals[0]
    is_tried = edit is run.tried
    checked = run.diagnosis.edits[0].checked if is_tried else "A new run no longer has the finding."
    return f"{Path(first.file).name}: {' '.join(edit.meanings)} {checked}"

"""Each file of a kata that must be graded, and the verdict that it must get."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jaxcrimes.course import Kata, read_source
from jaxcrimes.grading import Submission
from jaxcrimes.records import Verdict

Role = Literal["starter", "answer", "accept", "reject"]

_FAILS = re.compile(r"^#[ \t]*Fails:[ \t]*(.*?)[ \t]*$", re.MULTILINE | re.IGNORECASE)


@dataclass(frozen=True)
class Trial:
    kata: Kata
    role: Role
    path: Path
    seed: int

    @property
    def submission(self) -> Submission:
        """Under the learner's name and away from the pack, as a student's file would be."""
        read = Submission.read(self.kata, self.path)
        return Submission(
            self.kata, str(Path("/", self.kata.file_name)), read.source, read.unreadable
        )

    @property
    def failing_check(self) -> str | None:
        """The key of the check that a `# Fails:` comment names."""
        comment = _FAILS.search(read_source(self.path))
        return comment[1] if comment else None

    def fault(self, verdict: Verdict) -> str | None:
        """What is wrong with the pack if this is the verdict."""
        if verdict.doubt and verdict.status != "timeout" and self.failing_check != "load":
            return f"With seed {self.seed} it cannot be graded. {verdict.doubt.reason}"
        if self.role == "starter":
            return self._starter_fault(verdict)
        if self.role == "reject":
            return self._reject_fault(verdict)
        if not verdict.passed:
            return f"It must pass, but with seed {self.seed} {_outcome(verdict)}"
        if self.role == "answer" and verdict.notes:
            return f"It passes, but not as written. {verdict.notes[0]}"
        return None

    def _starter_fault(self, verdict: Verdict) -> str | None:
        if self.kata.starts_from != "mistake":
            is_examined = verdict.status == "failed"
            return None if is_examined else f"It must load and then fail, but {_outcome(verdict)}"
        crime = self.kata.crime_slug
        found = verdict.findings[0] if verdict.findings else None
        if verdict.status == "failed" and found and found.crime == crime:
            return None
        outcome = (
            f"it commits `{found.crime}` on line {found.line}." if found else _outcome(verdict)
        )
        return f"It must commit `{crime}`, the `crime` in kata.toml, but {outcome}"

    def _reject_fault(self, verdict: Verdict) -> str | None:
        if verdict.passed:
            advice = "Add a case to spec.py that exposes it."
            return f"It must fail, but with seed {self.seed} it passes. {advice}"
        key, failed = self.failing_check, verdict.failed_check
        if key is None and verdict.status == "failed":
            return None
        # An attempt with a typo in it proves nothing, unless that is what it is there for.
        is_examined = verdict.status == "failed" or key == "load"
        if key and is_examined and failed and failed.key == key:
            return None
        wanted = f"fail the check `{key}`" if key else "be examined and found wrong"
        return f"It must {wanted}, but with seed {self.seed} {_outcome(verdict)}"


def _outcome(verdict: Verdict) -> str:
    if (check := verdict.failed_check) is None:
        return "it passes."
    line = f" on line {check.excerpt.line}" if check.excerpt else ""
    return f'it fails "{check.name}"{line}:\n{check.message}'


def trials_of(
    kata: Kata, answer_seeds: Sequence[int], attempt_seeds: Sequence[int]
) -> Iterator[Trial]:
    """A starter is an attempt too. Files that are absent or misnamed are left to the layout."""
    yield from (Trial(kata, "starter", kata.folder / "buggy.py", seed) for seed in attempt_seeds)
    if (answer := kata.folder / "fixed.py").exists():
        yield from (Trial(kata, "answer", answer, seed) for seed in answer_seeds)
    roles: tuple[Role, ...] = ("accept", "reject")
    for role in roles:
        for path in sorted(kata.folder.glob(f"attempts/{role}_*.py")):
            yield from (Trial(kata, role, path, seed) for seed in attempt_seeds)

"""Chooses a learner's next drill, and runs it for real."""

from __future__ import annotations

import json
import os
import random
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from jaxcrimes.course import Drill, Outcome, Workspace
from jaxcrimes.course.storage import locked, unused_name, write_atomically
from jaxcrimes.errors import UserError
from jaxcrimes.records import FORMAT, Diagnosis, from_json, to_json

_SECONDS = 120
# Time is counted in questions. Each right answer in a row doubles the wait.
_WAIT_AFTER_A_MISS, _WAIT_AFTER_A_HIT = 2, 30
# New drills come from the first few that are left, so the crimes arrive roughly in order.
_NEW_TO_CHOOSE_FROM = 16


@dataclass(frozen=True)
class DrillRun:
    outcome: Outcome
    printed: str
    diagnosis: Diagnosis


def run_drill(drill: Drill) -> DrillRun:
    """Under `run --deep`, or `profile` if its crime is a cost, with JAX's default settings."""
    settings = {k: v for k, v in os.environ.items() if not k.startswith(("JAX_", "XLA_"))}
    settings |= {"JAX_PLATFORMS": "cpu", "PYTHONIOENCODING": "utf-8"}
    words = ["profile", "--least-seconds", "0.1"] if drill.crime.is_measured else ["run", "--deep"]
    command = [sys.executable, "-m", "jaxcrimes", *words, "--report", "report", "drill.py"]
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-") as scratch:
        Path(scratch, "drill.py").write_text(drill.source, encoding="utf-8")
        try:
            done = subprocess.run(
                command,
                cwd=scratch,
                env=settings,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=_SECONDS,
                check=False,
            )
            report = json.loads(Path(scratch, "report").read_bytes())
        except (subprocess.TimeoutExpired, OSError, ValueError):
            cause = f"The drill `{drill.id}` did not run to its end."
            raise UserError(cause, "`jaxcrimes doctor` checks the installation.") from None
    diagnosis = from_json(Diagnosis, report)
    outcome = Outcome.of_run(report["exception"], diagnosis)
    return DrillRun(outcome, done.stdout.decode(errors="replace"), diagnosis)


@dataclass(frozen=True)
class _Standing:
    right_in_a_row: int
    due: int


@dataclass
class _History:
    format: int = FORMAT
    asked: int = 0
    # By the course's name and the drill's id.
    drills: dict[str, _Standing] = field(default_factory=dict)


class DrillSchedule:
    """Missed drills come back after two others, and known ones ever more seldom."""

    def __init__(self, workspace: Workspace, course: str, warn: Callable[[str], None]) -> None:
        self._workspace, self._course, self._warn = workspace, course, warn
        self._path = workspace.state_folder / "drills.json"

    def next_of(self, drills: Sequence[Drill]) -> Drill:
        history = self._read()
        known = {d: history.drills[self._key(d)] for d in drills if self._key(d) in history.drills}
        due = [drill for drill, standing in known.items() if standing.due <= history.asked]
        if due:
            return min(due, key=lambda drill: (known[drill].right_in_a_row, known[drill].due))
        if new := [drill for drill in drills if drill not in known]:
            return random.choice(new[:_NEW_TO_CHOOSE_FROM])
        return min(known, key=lambda drill: known[drill].due)

    def record(self, drill: Drill, was_right: bool) -> None:
        self._workspace.create()
        with locked(self._workspace.state_folder):
            history = self._read()
            history.asked += 1
            before = history.drills.get(self._key(drill), _Standing(0, 0)).right_in_a_row
            wait = _WAIT_AFTER_A_HIT * 2 ** min(before, 8) if was_right else _WAIT_AFTER_A_MISS
            standing = _Standing(before + 1 if was_right else 0, history.asked + wait)
            history.drills[self._key(drill)] = standing
            write_atomically(self._path, json.dumps(to_json(history), indent=1).encode())

    def _key(self, drill: Drill) -> str:
        return f"{self._course}/{drill.id}"

    def _read(self) -> _History:
        try:
            history = from_json(_History, json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            return _History()
        except ValueError:
            kept = self._path.rename(unused_name(self._path.parent, "drills.damaged", ".json"))
            self._warn(f"Your record of drills was damaged. It is kept as {kept}, and starts anew.")
            return _History()
        if history.format > FORMAT:
            raise UserError(f"{self._path} was written by a newer jaxcrimes.", "Upgrade jaxcrimes.")
        return history

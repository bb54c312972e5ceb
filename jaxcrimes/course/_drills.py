"""A pack's drills: short programs whose outcome a learner predicts.

Each is `drills/<crime>/<name>.py`, and its docstring says why it does what it does. The outcomes
are recorded from real runs, beside them.
"""

from __future__ import annotations

import ast
import hashlib
import importlib.util
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from jaxcrimes.course._learner_file import UnreadableFile, read_source
from jaxcrimes.course.storage import write_atomically
from jaxcrimes.crimes import CRIMES, Crime
from jaxcrimes.errors import UserError, did_you_mean
from jaxcrimes.records import FORMAT, Diagnosis, from_json, to_json

DRILLS_FOLDER = "drills"
_OUTCOMES = "outcomes.json"
_RECORD_THEM = "Record the outcomes with `jaxcrimes author drills`."

Kind = Literal["runs", "raises", "silent"]


@dataclass(frozen=True)
class Outcome:
    """What a program did, and the line that raised or is silently wrong.

    `line_to_change` is given where that is another, and is then a right answer too.
    """

    kind: Kind
    line: int | None = None
    exception: str | None = None
    line_to_change: int | None = None

    @classmethod
    def of_run(cls, exception: str | None, diagnosis: Diagnosis) -> Outcome:
        blamed = next((finding.line for finding in diagnosis.findings), None)
        if exception is None:
            return cls("silent" if blamed else "runs", blamed)
        raised = diagnosis.raised_at.line if diagnosis.raised_at else None
        return cls("raises", raised, exception, None if blamed == raised else blamed)

    @property
    def right_lines(self) -> list[str]:
        return [str(line) for line in (self.line, self.line_to_change) if line]

    def __str__(self) -> str:
        if self.kind == "runs":
            return "It runs, and is right."
        what = f"It raises `{self.exception}`" if self.exception else "It is silently wrong"
        cause = f", because of line {self.line_to_change}" if self.line_to_change else ""
        return f"{what} on line {self.line}{cause}." if self.line else f"{what}."


@dataclass(frozen=True)
class Drill:
    """`outcome` is None if none has been recorded for the source as it is now."""

    id: str
    crime: Crime
    source: str
    explanation: str
    outcome: Outcome | None

    @property
    def missing_packages(self) -> list[str]:
        modules = (
            getattr(node, "module", None) or node.names[0].name
            for node in ast.parse(self.source).body
            if isinstance(node, ast.Import | ast.ImportFrom)
        )
        packages = dict.fromkeys(module.partition(".")[0] for module in modules)
        return [package for package in packages if importlib.util.find_spec(package) is None]


@dataclass(frozen=True)
class _Recorded:
    format: int
    # By the digest of the source, so that an edited drill has none.
    outcomes: dict[str, Outcome]


def drill_files(pack: Path) -> list[Path]:
    """The drills, and the record of their outcomes."""
    folder = pack / DRILLS_FOLDER
    return [*sorted(folder.glob("*/[!.]*.py")), *folder.glob(_OUTCOMES)]


def load_drills(pack: Path, must_be_recorded: bool = True) -> list[Drill]:
    """In the order of their crimes."""
    folder = pack / DRILLS_FOLDER
    try:
        recorded = from_json(_Recorded, json.loads((folder / _OUTCOMES).read_bytes())).outcomes
    except (FileNotFoundError, ValueError):
        recorded = {}
    drills = [_read(path, recorded) for path in drill_files(pack) if path.suffix == ".py"]
    for drill in drills if must_be_recorded else ():
        if drill.outcome is None:
            raise UserError(f"{folder / drill.id}.py has not been run as it is now.", _RECORD_THEM)
    return sorted(drills, key=lambda drill: drill.crime.number)


def record_outcomes(pack: Path, outcomes: Mapping[Drill, Outcome]) -> None:
    recorded = _Recorded(FORMAT, {_key(d.id, d.source): each for d, each in outcomes.items()})
    text = json.dumps(to_json(recorded), indent=1) + "\n"
    write_atomically(pack / DRILLS_FOLDER / _OUTCOMES, text.encode())


def _key(drill_id: str, source: str) -> str:
    return f"{drill_id} {hashlib.sha256(source.encode()).hexdigest()[:12]}"


def _read(path: Path, recorded: Mapping[str, Outcome]) -> Drill:
    crimes = {crime.slug: crime for crime in CRIMES}
    if (slug := path.parent.name) not in crimes:
        advice = f"{did_you_mean(slug, crimes)}`jaxcrimes explain` lists the slugs."
        raise UserError(f"{path.parent} is not named after a crime.", advice)
    try:
        text = read_source(path)
        module = ast.parse(text)
    except (UnreadableFile, SyntaxError) as error:
        raise UserError(f"{path} is not a Python program: {error}.", "Correct it.") from None
    if not (explanation := ast.get_docstring(module)):
        raise UserError(f"{path} has no docstring.", "Begin it with one that explains the outcome.")
    source = "\n".join(text.split("\n")[module.body[0].end_lineno :]).strip("\n") + "\n"
    drill_id = f"{slug}/{path.stem}"
    outcome = recorded.get(_key(drill_id, source))
    return Drill(drill_id, crimes[slug], source, " ".join(explanation.split()), outcome)

"""Runs one example, in a child process."""

from __future__ import annotations

import contextlib
from pathlib import Path

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.processes import Report
from jaxcrimes.records import to_json
from jaxcrimes.script import run_script


def run_example(report: Report, source: str, diagnose: bool) -> dict[str, object]:
    Path("example.py").write_text(source, encoding="utf-8")
    outcome: dict[str, object] = {"folder": str(Path.cwd())}
    investigation = Investigation(deep=True)
    try:
        with investigation if diagnose else contextlib.nullcontext():
            run_script("example.py")
    except Exception as error:
        outcome |= {"exception": type(error).__name__, "message": str(error)}
    return outcome | {"findings": [to_json(finding) for finding in investigation.findings]}

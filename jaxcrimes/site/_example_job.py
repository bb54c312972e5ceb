"""Runs one example, in a child process."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jaxcrimes.diagnosis import explain_exception
from jaxcrimes.grading.processes import Report
from jaxcrimes.records import to_json
from jaxcrimes.script import run_script
from jaxcrimes.shape_tracker import JaxShapeTracker


def run_example(report: Report, source: str, diagnose: bool) -> dict[str, Any]:
    Path("example.py").write_text(source, encoding="utf-8")
    tracker = JaxShapeTracker(quiet=True)
    outcome: dict[str, Any] = {"folder": str(Path.cwd())}
    try:
        if diagnose:
            with tracker:
                run_script("example.py")
        else:
            run_script("example.py")
    except Exception as error:
        finding = explain_exception(error, tracker) if diagnose else None
        outcome["findings"] = [to_json(finding)] if finding else []
        outcome |= {"exception": type(error).__name__, "message": str(error)}
    return outcome

"""Runs one example, in a child process."""

from __future__ import annotations

import contextlib
from pathlib import Path

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.processes import Report
from jaxcrimes.profiling import Profiler
from jaxcrimes.records import to_json
from jaxcrimes.script import run_script
from jaxcrimes.source import package_of, traceback_frames
from jaxcrimes.tracing import Recorder


def run_example(report: Report, source: str, diagnose: bool, trace: bool) -> dict[str, object]:
    Path("example.py").write_text(source, encoding="utf-8")
    outcome: dict[str, object] = {"folder": str(Path.cwd())}
    investigation, recorder, raised = Investigation(deep=True), Recorder() if trace else None, None
    try:
        with (
            investigation if diagnose else contextlib.nullcontext(),
            recorder.following() if recorder else contextlib.nullcontext(),
        ):
            run_script("example.py")
    except Exception as error:
        raised = error
        outcome |= {"exception": type(error).__name__, "message": str(error)}
        outcome["missing_module"] = _failed_import(error)
    if recorder:
        outcome["trace"] = to_json(recorder.finish(None, raised, investigation.diagnosis))
    return outcome | {"findings": [to_json(finding) for finding in investigation.findings]}


def profile_example(report: Report, source: str) -> dict[str, object]:
    """A cost counts however short it is, so that a fast machine builds the same page."""
    Path("example.py").write_text(source, encoding="utf-8")
    profiler = Profiler()
    with profiler.sampling(), profiler.hearing_jax():
        run_script("example.py")
    profile = to_json(profiler.profile(least_seconds=0))
    findings = profile["diagnosis"]["findings"]
    return {"folder": str(Path.cwd()), "profile": profile, "findings": findings}


def _failed_import(error: Exception) -> str:
    """The package that is absent, or that raised as it loaded, as Flax can on a new JAX; or ""."""
    frames = [frame for frame, _ in traceback_frames(error.__traceback__)]
    loading = [package_of(frame) for frame in frames if frame.f_code.co_name == "<module>"]
    absent = str(error.name).partition(".")[0] if isinstance(error, ModuleNotFoundError) else ""
    return next((package for package in loading if package != "__main__"), absent)

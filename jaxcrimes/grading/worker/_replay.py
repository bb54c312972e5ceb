"""Runs an input on which the answer was wrong, to name a silent crime that explains it."""

from __future__ import annotations

from typing import Any

from jax import device_put

from jaxcrimes.diagnosis import diagnose
from jaxcrimes.grading._trees import unflatten, unpack_leaves
from jaxcrimes.grading.processes import Report
from jaxcrimes.grading.worker._loading import Answer
from jaxcrimes.records import to_json


def replay(
    report: Report, file: str, source: str, function: str, arguments: dict[str, Any]
) -> dict[str, Any] | None:
    loaded = Answer(file, source, report).load(function)
    values = unflatten(arguments["skeleton"], device_put(unpack_leaves(arguments)))
    # The worker has ruled out side effects, so such a finding is a `print`, which explains nothing.
    findings = [finding for finding in diagnose(loaded, *values) if finding.crime != "side-effects"]
    return to_json(findings[0]) if findings else None

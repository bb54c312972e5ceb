"""Runs an input on which the answer was wrong, to name a silent crime that explains it."""

from __future__ import annotations

from typing import Any

from jax import device_put

from jaxcrimes.diagnosis import diagnose
from jaxcrimes.grading._trees import flatten, unflatten, unpack_leaves
from jaxcrimes.grading.worker._loading import Answer
from jaxcrimes.grading.worker._transforms import gradient
from jaxcrimes.processes import Report
from jaxcrimes.records import to_json


def replay(
    report: Report,
    file: str,
    source: str,
    function: str,
    cache: str | None,
    arguments: dict[str, Any],
    differentiate: bool,
) -> dict[str, Any] | None:
    loaded = Answer(file, source, report, cache).load(function)
    leaves = device_put(unpack_leaves(arguments))

    def flat(*leaves: Any) -> list[Any]:
        return flatten(loaded(*unflatten(arguments["skeleton"], leaves)))[1]

    program = gradient(flat, leaves) if differentiate else flat
    # The worker has ruled out side effects, so such a finding is a `print`, which explains nothing.
    findings = [
        finding for finding in diagnose(program, *leaves) if finding.crime != "side-effects"
    ]
    return to_json(findings[0]) if findings else None

"""The JSON report of a running program. It is whole at every moment, and processes can share it."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from jaxcrimes.course.storage import write_atomically
from jaxcrimes.records import FORMAT

Report = dict[str, Any]


def write_report(path: Path, report: Report) -> None:
    """A report with a `process` joins those that the job's other processes have put there."""
    is_stream = path.parent in (Path("/dev"), Path("/dev/fd"))
    if is_stream or (path.exists() and not path.is_file()):
        # A pipe or a device cannot be written again, so it gets only the last one.
        if report["status"] != "running":
            with path.open("ab") as stream:
                stream.write(_encoded(report))
    elif report["process"] is None:
        write_atomically(path.resolve(), _encoded(report))
    else:
        from filelock import FileLock  # It is slow to import.

        path = path.resolve()
        with FileLock(path.with_name(f".{path.name}.lock")):
            write_atomically(path, _encoded(_joined(report, _parts_in(path))))


def _encoded(report: Report) -> bytes:
    return json.dumps({"format": FORMAT, **report}, indent=2).encode()


def _parts_in(path: Path) -> list[Report]:
    """None is an earlier run's: each process empties the file before it joins the others."""
    return json.loads(path.read_bytes()).get("processes", []) if path.exists() else []


def _joined(report: Report, parts: list[Report]) -> Report:
    by_number = {part["process"]: part for part in (*parts, report)}
    parts = [by_number[number] for number in sorted(by_number)]
    findings = [finding for part in parts for finding in part["findings"]]
    statuses = {part["status"] for part in parts}
    return next((part for part in parts if part["exception"]), parts[0]) | {
        "status": next(each for each in ("running", "terminated", "ended") if each in statuses),
        "findings": sorted(findings, key=lambda finding: not finding["is_certain"]),
        "failed_rules": [failed for part in parts for failed in part["failed_rules"]],
        "processes": parts,
    }

"""What trying an edit adds to a failing `run`, over the field programs that get one."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measure import heading, report

FIELD = Path(__file__).parent.parent / "diagnosis" / "field"


def timed_run(program, edit_seconds):
    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "jaxcrimes", "run", "--report", "report.json", program]
        environment = os.environ | {"JAXCRIMES_EDIT_SECONDS": str(edit_seconds)}
        start = time.perf_counter()
        subprocess.run(command, cwd=folder, env=environment, capture_output=True)
        return time.perf_counter() - start, json.loads(Path(folder, "report.json").read_text())


def main():
    heading("Trying an edit")
    pairs = []
    for program in sorted(FIELD.absolute().glob("*.py")):
        seconds, found = timed_run(program, 10)
        if found["edits"]:
            pairs.append((seconds, timed_run(program, 0)[0]))
    added = [tried - plain for tried, plain in pairs]
    detail = f"{len(pairs)} programs, {max(added):.1f} s at most"
    report("seconds added, at the median", statistics.median(added), 3, detail)
    report("time over a run with no edit", statistics.median(a / b for a, b in pairs))


if __name__ == "__main__":
    main()

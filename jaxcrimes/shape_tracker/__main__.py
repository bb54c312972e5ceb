"""`python -m jaxcrimes.shape_tracker SCRIPT [ARGS...]`: run a script under the tracker."""

from __future__ import annotations

import contextlib
import io
import sys

from jaxcrimes import shape_tracker
from jaxcrimes.script import once_jax_is_imported, report_uncaught, run_script, script_problem

_USAGE = "usage: python -m jaxcrimes.shape_tracker SCRIPT [ARGS...]"


class _HeldReport(io.StringIO):
    """Holds the report back until the traceback is out, so that it is the last thing seen."""

    def isatty(self) -> bool:
        return sys.stderr.isatty()


def main(argv: list[str]) -> int:
    """Run the script that `argv` names, and return the exit status."""
    if argv[:1] in (["-h"], ["--help"]):
        print(f"{_USAGE}\n\nRuns SCRIPT as python would, and explains a shape error that ends it.")
        return 0
    if problem := script_problem(argv[0]) if argv else "name the script to run.":
        print(f"{_USAGE}\nerror: {problem}", file=sys.stderr)
        return 2
    report = _HeldReport()
    try:
        with contextlib.ExitStack() as stack:
            once_jax_is_imported(
                lambda: stack.enter_context(shape_tracker.JaxShapeTracker(file=report))
            )
            run_script(argv[0], argv[1:])
    except (Exception, KeyboardInterrupt) as error:
        status = report_uncaught(error)
        sys.stderr.write(report.getvalue())
        return status
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

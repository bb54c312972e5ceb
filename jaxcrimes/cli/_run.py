"""`jaxcrimes run`: a program as `python` runs it, and then its diagnosis."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import chosen_course, typed
from jaxcrimes.errors import UsageError
from jaxcrimes.records import FORMAT, Diagnosis, to_json
from jaxcrimes.render import report_view, show
from jaxcrimes.script import once_jax_is_imported, report_uncaught, run_script

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import Investigation


@click.command("run", context_settings={"allow_interspersed_args": False})
@click.option("--deep", is_flag=True, help="Also look for the mistakes that raise nothing.")
@click.option(
    "--strict", is_flag=True, help="Exit with 1 if the program succeeds with a certain finding."
)
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write the findings to this file as JSON.",
)
@click.argument("script")
@click.argument("args", nargs=-1, type=click.UNPROCESSED)
@course_option
def command(
    deep: bool, strict: bool, report: Path | None, script: str, args: tuple[str, ...]
) -> None:
    """Run a program as python would, and name the crime if it commits one.

    Everything after SCRIPT goes to the program. The diagnosis goes to standard error, and the exit
    status is the program's.
    """
    _require_readable(script)
    report = _checked_report_path(report, script)
    course, process = chosen_course(), os.getpid()
    error, diagnosis = _investigate(script, args, deep)
    failure = None if isinstance(error, SystemExit) else error
    status = report_uncaught(error) if error else 0
    # A process that the program forked comes back here too.
    if os.getpid() == process:
        if report:
            exception = type(failure).__name__ if failure else None
            document = {"format": FORMAT, "exception": exception, **to_json(diagnosis)}
            report.write_text(json.dumps(document, indent=2), encoding="utf-8")
        view = report_view(diagnosis, course.first_katas, typed)
        if view and sys.__stderr__ and not sys.__stderr__.closed:
            with contextlib.suppress(OSError, ValueError):
                sys.stdout.flush()
            print(file=sys.__stderr__)
            show(view, sys.__stderr__)
    sys.exit(status or int(strict and any(each.is_certain for each in diagnosis.findings)))


def _require_readable(script: str) -> None:
    path = Path(script).absolute()
    try:
        (path / "__main__.py" if path.is_dir() else path).open("rb").close()
    except OSError as error:
        reason = f"[Errno {error.errno}] {error.strerror}"
        click.echo(
            f"{Path(sys.executable).name}: can't open file {str(path)!r}: {reason}", err=True
        )
        sys.exit(2)


def _checked_report_path(report: Path | None, script: str) -> Path | None:
    """Tried now, not after a long run; and absolute, since the program may change folder."""
    if report is None:
        return None
    if report.suffix == ".py" or report.resolve() == Path(script).resolve():
        cause = f"The report would overwrite {report}."
        raise UsageError(cause, "Give `--report` a name such as report.json.")
    report.absolute().parent.mkdir(parents=True, exist_ok=True)
    report.write_bytes(b"")
    return report.absolute()


def _investigate(
    script: str, args: tuple[str, ...], deep: bool
) -> tuple[BaseException | None, Diagnosis]:
    investigations: list[Investigation] = []
    error = None

    def begin() -> None:
        from jaxcrimes.diagnosis import Investigation

        investigations.append(stack.enter_context(Investigation(deep)))

    try:
        with contextlib.ExitStack() as stack:
            # The program imports JAX itself, since it may set environment variables first.
            once_jax_is_imported(begin)
            run_script(script, args)
    except BaseException as raised:
        error = raised
    return error, investigations[0].diagnosis if investigations else Diagnosis()

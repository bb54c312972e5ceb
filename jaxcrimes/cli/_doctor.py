"""`jaxcrimes doctor`: shows the report on this installation."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import print_json, say
from jaxcrimes.errors import INSTALL_TESTED_JAX
from jaxcrimes.records import to_json

if TYPE_CHECKING:
    from jaxcrimes.doctor import Report


@click.command("doctor")
@click.option("--json", "as_json", is_flag=True, help="Print the report as JSON.")
@course_option
def command(as_json: bool) -> None:
    """Check this installation, and print what a bug report needs.

    It shows the versions, each optional use of JAX's internals with what is lost without it, the
    sandbox and the workspace. Then it grades the starter and the model answer of one built-in kata.
    The exit status is 0 if that works.
    """
    from jaxcrimes.doctor import make_report

    report = make_report(Path.cwd())
    if as_json:
        print_json(**to_json(report))
    else:
        _show(report)
    sys.exit(0 if report.grading else 1)


def _show(report: Report) -> None:
    say("Versions", "bold")
    say(f"  Python {report.python} on {report.platform}, at {report.executable}")
    for name, version in report.packages.items():
        say(f"  {name} {version or 'is not installed'}", "" if version else "red")
    for name, value in report.environment.items():
        say(f"  {name}={value}")

    say("\nCapabilities: optional uses of JAX's internals, which no verdict depends on", "bold")
    if report.jax_problem:
        say(f"  {report.jax_problem}", "red")
    for each in report.capabilities:
        state, style = ("available", "green") if each.available else ("absent", "yellow")
        say(f"  {each.name}: {state}{f' ({each.reason})' if each.reason else ''}", style)
        say(f"    Without it: {each.without}", "dim" if each.available else "")

    for heading, part in (("Sandbox", report.sandbox), ("Workspace", report.workspace)):
        say(f"\n{heading}", "bold")
        say(f"  {part.message}", "" if part.ok else "yellow")
    say("\nSelf-check", "bold")
    for step in report.self_check:
        say(f"  {step.message}", "green" if step.ok else "red")
    if report.grading:
        say("\nGrading works.", "bold green")
    else:
        say("\nGrading does not work here, and that is no fault of your answers.", "bold red")
        say(f"Next: `{INSTALL_TESTED_JAX}` installs a JAX that was tested.")
        say("If that does not help, put all of this output in a bug report.")

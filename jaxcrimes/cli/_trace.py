"""`jaxcrimes trace`: a function line by line, as the tracer sees it."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._feedback import waiting
from jaxcrimes.cli._own_function import load_function
from jaxcrimes.cli._session import chosen_course, open_study, print_json, typed
from jaxcrimes.cli._timeout_option import timeout_option
from jaxcrimes.errors import UsageError
from jaxcrimes.records import to_json
from jaxcrimes.render import show, trace_view
from jaxcrimes.trace_records import Trace

TRACE_SECONDS = 20.0


# Unknown options are let through, since `-1` is an argument.
@click.command("trace", context_settings={"ignore_unknown_options": True})
@click.argument("target", metavar="ID or FILE:FUNCTION")
@click.argument("words", metavar="[ARG]...", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the trace as JSON.")
@timeout_option("Seconds after which a trace is stopped.", TRACE_SECONDS)
@course_option
def command(target: str, words: tuple[str, ...], as_json: bool, timeout: float) -> None:
    """Show a function line by line, as JAX's tracer sees it.

    For each line: which values are tracers, how often it ran, and what it added to the graph. A
    kata brings its own arguments. For your own function, give an ARG for each parameter: an array
    type such as 'f32[8,3]' or 'i32[]', which is traced; a Python literal, which is not; or a tuple,
    list or dict of those. NAME=ARG passes one by keyword.
    """
    for word in (target, *words):
        if word.startswith("--"):
            options = ["--json", "--timeout", "--course"]
            raise click.NoSuchOption(word.partition("=")[0], possibilities=options)
    file, _, name = target.rpartition(":")
    # The colon may be that of a drive.
    if file and not Path(target).is_file():
        trace = _trace_function(Path(file), name, words, timeout)
    else:
        trace = _trace_kata(target, words, timeout)
    if as_json:
        print_json(**to_json(trace))
    else:
        show(trace_view(trace, chosen_course().first_katas, typed))
    sys.exit(int(trace.is_unexplained))


def _trace_function(path: Path, name: str, words: tuple[str, ...], seconds: float) -> Trace:
    if not path.is_file():
        raise UsageError(f"There is no file {path}.", "Check the path before the colon.")
    if not name:
        raise UsageError("No function is named.", f"Put it after the colon, as in `{path}:loss`.")

    # The file is run first, since it may set environment variables before it imports JAX.
    with _output_on_stderr():
        function, notes = load_function(path, name)
        from jaxcrimes.tracing import parse_arguments, trace_typed_call

        trace = trace_typed_call(function, name, *parse_arguments(words), seconds)
    return dataclasses.replace(trace, notes=(*notes, *trace.notes))


def _trace_kata(target: str, words: tuple[str, ...], seconds: float) -> Trace:
    from jaxcrimes.grading import Grader, trace_answer

    study = open_study()
    try:
        (kata, path), *_ = study.resolve([target])
    except UsageError as error:
        named = target if Path(target).suffix else "FILE"
        advice = f"To trace a function of your own, name it: {typed('trace', f'{named}:FUNCTION')}."
        raise UsageError(error.cause, f"{error.next_step} {advice}".strip()) from None
    submission, notes = study.read(kata, path), []
    if not path.exists() and path == study.workspace.file_for(kata):
        submission = study.read(kata, kata.folder / "buggy.py")
        notes.append(f"This is the starter. Get a copy to edit with {typed('kata', kata.id)}.")
    with Grader() as grader, waiting(f"Tracing kata {kata.id}"):
        trace = trace_answer(grader, submission, words, seconds)
    if not (trace.stop or trace.findings):
        notes.append(f"A trace computes no values. {typed('grade', target)} checks those.")
    return dataclasses.replace(trace, notes=(*notes, *trace.notes))


@contextlib.contextmanager
def _output_on_stderr() -> Iterator[None]:
    """Whatever the user's code prints, and however it does so."""
    stdout = os.dup(1)
    os.dup2(2, 1)
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    finally:
        if sys.__stdout__:
            sys.__stdout__.flush()
        os.dup2(stdout, 1)
        os.close(stdout)

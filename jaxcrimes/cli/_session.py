"""What the commands share: the chosen course, the workspace, and how they speak."""

from __future__ import annotations

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import click
from rich.text import Text

from jaxcrimes.cli._course_option import course_folder
from jaxcrimes.course import Course, load_course
from jaxcrimes.records import FORMAT
from jaxcrimes.render import new_console, printable, prose
from jaxcrimes.study import Study


def chosen_course() -> Course:
    return load_course(course_folder())


def open_study() -> Study:
    return Study(chosen_course(), Path.cwd(), warn)


def typed(*words: str) -> str:
    """A command that the user can paste into their shell, between backticks."""
    return typed_for(course_folder(), *words)


def typed_for(folder: Path | None, *words: str) -> str:
    """The same for a thread other than the command's, which click knows nothing of."""
    course = ["--course", str(folder)] if folder else []
    join = subprocess.list2cmdline if os.name == "nt" else shlex.join
    return f"`{join(['jaxcrimes', *words, *course])}`"


def say(text: str = "", style: str = "") -> None:
    """One line, left to the terminal to wrap, so that a path or a command can be copied whole."""
    new_console().print(prose(text, style), soft_wrap=True)


def warn(text: str, label: str = "Warning:", next_step: str = "") -> None:
    console = new_console(sys.stderr)
    console.print(Text.assemble((printable(label), "bold red"), " ", prose(text)), soft_wrap=True)
    if next_step:
        console.print(prose(next_step), soft_wrap=True)


def print_json(**document: object) -> None:
    click.echo(json.dumps({"format": FORMAT, **document}, indent=2))

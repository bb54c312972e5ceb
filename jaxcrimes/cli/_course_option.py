"""The option `--course`. Every command loads this, so it imports nothing of ours."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import click

_COURSE_KEY = "jaxcrimes.course"
_Command = TypeVar("_Command", bound=Callable[..., object])


def course_option(command: _Command) -> _Command:
    """`--course` works before the subcommand and after it."""

    def remember(context: click.Context, parameter: click.Parameter, folder: Path | None) -> None:
        if folder is not None:
            context.meta[_COURSE_KEY] = folder

    return click.option(
        "--course",
        type=click.Path(path_type=Path),
        metavar="DIR",
        expose_value=False,
        callback=remember,
        help="Use the kata pack in this folder, not the built-in course.",
    )(command)


def course_folder() -> Path | None:
    return click.get_current_context().meta.get(_COURSE_KEY)

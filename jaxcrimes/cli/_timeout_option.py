"""The option `--timeout` of the learner's commands."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeVar

import click

_Command = TypeVar("_Command", bound=Callable[..., object])


def positive_seconds(context: click.Context, parameter: click.Parameter, seconds: float) -> float:
    if not (math.isfinite(seconds) and seconds > 0):
        raise click.BadParameter("give a number of seconds above 0, such as 30.")
    return seconds


def timeout_option(meaning: str, default: float = 30.0) -> Callable[[_Command], _Command]:
    return click.option(
        "--timeout",
        default=default,
        show_default=True,
        metavar="S",
        callback=positive_seconds,
        help=meaning,
    )

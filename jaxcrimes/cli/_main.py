from __future__ import annotations

import errno
import sys
from typing import Any

import click

from jaxcrimes.cli import (
    _author,
    _class,
    _docs,
    _explain,
    _grade,
    _hint,
    _kata,
    _list,
    _reset,
    _run,
    _solution,
    _watch,
)
from jaxcrimes.cli._session import course_option, warn
from jaxcrimes.errors import UserError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a learner meets them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            warn(error.cause, "Error:", error.next_step)
            sys.exit(error.exit_code)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            cause = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
            warn(cause, "Error:", "Check the path, its permissions and the free space, then retry.")
            sys.exit(1)
        except KeyboardInterrupt:
            warn("Your files are as you left them.", "\nInterrupted.")
            sys.exit(130)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="jaxcrimes")
@course_option
def main() -> None:
    """Learn to stop fighting JAX's tracer. Start with `jaxcrimes kata`."""


for _module in (
    _kata,
    _watch,
    _grade,
    _list,
    _hint,
    _solution,
    _reset,
    _explain,
    _run,
    _docs,
    _class,
    _author,
):
    main.add_command(_module.command)

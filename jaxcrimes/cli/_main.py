"""The group of subcommands, and the one place where their errors are shown."""

from __future__ import annotations

import errno
import os
import sys
import traceback
from typing import NoReturn

import click

from jaxcrimes.cli import (
    _author,
    _class,
    _debug,
    _docs,
    _doctor,
    _drill,
    _explain,
    _grade,
    _hint,
    _kata,
    _list,
    _reset,
    _run,
    _solution,
    _trace,
    _watch,
)
from jaxcrimes.cli._session import course_option, warn
from jaxcrimes.errors import UserError
from jaxcrimes.render import own_failure


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        """In the order in which a learner meets them."""
        return list(self.commands)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except UserError as error:
            _exit_with(error)
        except OSError as error:
            if error.errno == errno.EPIPE:
                raise
            cause = f"Cannot use {error.filename or 'a file'}: {error.strerror or error}."
            advice = "Check the path, its permissions and the free space, then retry."
            _exit_with(UserError(cause, advice))
        except KeyboardInterrupt:
            warn("Your files are as you left them.", "\nInterrupted.")
            sys.exit(130)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            if os.environ.get("JAXCRIMES_TRACEBACK"):
                traceback.print_exc()
            _exit_with(own_failure(error))


def _exit_with(error: UserError) -> NoReturn:
    warn(error.cause, "Error:", error.next_step)
    sys.exit(error.exit_code)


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
    _trace,
    _debug,
    _solution,
    _reset,
    _drill,
    _explain,
    _run,
    _docs,
    _doctor,
    _class,
    _author,
):
    main.add_command(_module.command)

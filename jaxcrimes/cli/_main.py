"""The group of subcommands, and the one place where their errors are shown."""

from __future__ import annotations

import errno
import importlib
import os
import sys
import traceback
from collections import ChainMap
from collections.abc import Iterator, Mapping
from typing import Any, NoReturn, cast

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.errors import EndedByInterrupt, UserError

# In the order in which a learner meets them. Each is `command` in the module of its name.
_NAMES = (
    *("kata", "watch", "grade", "list", "hint", "trace", "debug", "solution", "reset", "drill"),
    *("explain", "run", "fix", "profile", "docs", "doctor", "class", "author"),
)


class _LazyCommands(Mapping[str, click.Command]):
    def __getitem__(self, name: str) -> click.Command:
        if name not in _NAMES:
            raise KeyError(name)
        return cast(click.Command, importlib.import_module(f"jaxcrimes.cli._{name}").command)

    def __iter__(self) -> Iterator[str]:
        return iter(_NAMES)

    def __len__(self) -> int:
        return len(_NAMES)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)

    def main(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().main(*args, **kwargs)
        except EndedByInterrupt:
            # Its traceback is out. Python cleans up and dies of SIGINT, which stops a shell's loop.
            sys.excepthook = lambda *ignored: None
            raise KeyboardInterrupt from None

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
            from jaxcrimes.cli._session import warn

            warn("Your files are as you left them.", "\nInterrupted.")
            sys.exit(130)
        except (click.ClickException, click.Abort, click.exceptions.Exit):
            raise
        except Exception as error:
            from jaxcrimes.render import own_failure

            if os.environ.get("JAXCRIMES_TRACEBACK"):
                traceback.print_exc()
            _exit_with(own_failure(error))


def _exit_with(error: UserError) -> NoReturn:
    from jaxcrimes.cli._session import warn

    warn(error.cause, "Error:", error.next_step)
    sys.exit(error.exit_code)


@click.group(
    cls=_Commands,
    commands=ChainMap({}, cast(Any, _LazyCommands())),
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="jaxcrimes")
@course_option
def main() -> None:
    """Learn to stop fighting JAX's tracer. Start with `jaxcrimes kata`."""

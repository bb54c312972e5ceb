"""The argument PROGRAM, of the commands that run what `python` would."""

from __future__ import annotations

import sys
from pathlib import Path

import click

from jaxcrimes.cli._notebook_cells import read_notebook
from jaxcrimes.errors import UsageError
from jaxcrimes.script import Program

_PYTHONS_OPTIONS = ("-m", "-c")


class ProgramCommand(click.Command):
    """A command with a `program_argument`. Its own options end where the program begins."""

    allow_interspersed_args = False

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        options = [each for each in self.params if isinstance(each, click.Option)]
        with_value = {name for each in options if not each.is_flag for name in each.opts}
        at = 0
        while at < len(args) and args[at].startswith("-") and args[at] not in ("-", "--"):
            if args[at].startswith(_PYTHONS_OPTIONS):
                return super().parse_args(ctx, [*args[:at], "--", *args[at:]])
            at += 1 + (args[at] in with_value)
        return super().parse_args(ctx, args)


def _read_program(context: click.Context, parameter: object, words: tuple[str, ...]) -> Program:
    first, rest = words[0], words[1:]
    if first.startswith(_PYTHONS_OPTIONS):
        option, words = first[:2], (first[2:], *rest) if first[2:] else rest
        if not words:
            wanted = "a module, as in `-m package.train`" if option == "-m" else "code in quotes"
            raise UsageError(f"Nothing follows `{option}`.", f"Give it {wanted}.")
        return Program("module" if option == "-m" else "command", words[0], words[1:])
    if first == "-":
        return Program("stdin", first, rest, sys.stdin.buffer.read())
    try:
        program = Program.at(first, rest)
    except OSError as error:
        name, reason = Path(sys.executable).name, f"[Errno {error.errno}] {error.strerror}"
        click.echo(f"{name}: can't open file {str(Path(first).absolute())!r}: {reason}", err=True)
        sys.exit(2)
    if program.kind == "script" and first.lower().endswith(".ipynb"):
        return Program("notebook", first, rest, cells=read_notebook(first, program.source))
    return program


program_argument = click.argument(
    "program",
    nargs=-1,
    required=True,
    type=click.UNPROCESSED,
    metavar="PROGRAM [ARGS]...",
    callback=_read_program,
)


def checked_output_path(
    path: Path | None, program: Program, option: str, example: str
) -> Path | None:
    """Tried now, not after a long run; and absolute, since the program may change folder."""
    if path is None:
        return None
    is_program = program.kind not in ("module", "command") and (
        path.resolve() == Path(program.name).resolve()
    )
    if is_program or path.suffix in (".py", ".ipynb"):
        raise UsageError(
            f"`{option}` would overwrite {path}.", f"Give it a name such as {example}."
        )
    path.absolute().parent.mkdir(parents=True, exist_ok=True)
    if not path.exists() or path.is_file():
        path.open("ab").close()
    return path.absolute()

"""A notebook's cells as plain Python, to be run without IPython."""

from __future__ import annotations

import re
import shlex

from jaxcrimes.cli._session import warn
from jaxcrimes.course.code import Refused, cell_as_python, code_cells
from jaxcrimes.errors import UsageError

_CELL_MAGIC = re.compile(r"\s*%%(\w+)(.*)\n?")
_TIMING = {"time", "timeit", "prun"}
_RUNS_ITS_CELL = {*_TIMING, "capture", "kata", "jaxcrimes"}
_LINE_MAGIC = re.compile(r"(\s*(?:[\w, ]+= *)?)%(\w+) +(.+)")
_TIMING_OPTIONS = re.compile(r"(?:-[nrpls] *\w+ +|-[a-z] +)*")
_MOST_NAMED = 5


def read_notebook(name: str, data: bytes) -> tuple[str, ...]:
    """Each code cell's text. It warns of the commands that will not be run."""
    try:
        texts = [re.sub(r"\r\n?", "\n", text) for text in code_cells(data)]
    except Refused as reason:
        raise UsageError(f"{name} {reason}.", "Open it in Jupyter and save it again.") from None
    cells, left_out = [], []
    for number, text in enumerate(texts, start=1):
        python, commands = _translated(text)
        cells.append(f"{python}\n")
        left_out += [f"`{command.split()[0]}` in cell {number}" for command in commands]
    if names := list(dict.fromkeys(left_out)):
        more = f" and {len(names) - _MOST_NAMED} more" if names[_MOST_NAMED:] else ""
        warn(f"These notebook commands are not run: {', '.join(names[:_MOST_NAMED])}{more}.")
    return tuple(cells)


def _translated(text: str) -> tuple[str, list[str]]:
    """Python with the same line numbers, and the commands that it lacks."""
    if magic := _CELL_MAGIC.match(text):
        body = text[magic.end() :]
        if magic[1] in ("writefile", "file") and (words := _words(magic[2])):
            mode = "a" if {"-a", "--append"} & set(words) else "w"
            return (
                f"with open({words[-1]!r}, {mode!r}, encoding='utf-8') as _: _.write({body!r})",
                [],
            )
        if magic[1] not in _RUNS_ITS_CELL:
            return "", [magic[0]]
        text = "\n" * magic[0].count("\n") + body
    lines, left_out = cell_as_python(text).split("\n"), []
    for number, written in enumerate(text.split("\n")):
        if written.strip() != lines[number].strip():
            python = _line_magic_as_python(written)
            lines[number] = python or re.sub(r"^get_ipython\(\).*", "", lines[number])
            left_out += [] if python else re.findall(r"[%!].+|^pip.+", written)[:1]
    return "\n".join(lines), left_out


def _line_magic_as_python(line: str) -> str | None:
    """For the magics that run code, or that change what later code does."""
    if not (magic := _LINE_MAGIC.fullmatch(line.rstrip())):
        return None
    start, name, rest = magic.groups()
    if name in _TIMING:
        return start + _TIMING_OPTIONS.sub("", rest, count=1)
    if name in ("env", "set_env") and (setting := re.fullmatch(r"(\w+)[= ] *(.*)", rest)):
        return f"{start}__import__('os').environ[{setting[1]!r}] = {setting[2]!r}"
    if name == "cd" and (words := _words(rest)):
        return f"{start}__import__('os').chdir(__import__('os').path.expanduser({words[-1]!r}))"
    if name == "run" and len(words := _words(rest)) == 1 and words[0].endswith(".py"):
        return (
            f"{start}globals().update(__import__('runpy').run_path({words[0]!r}, None, __name__))"
        )
    return None


def _words(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:
        return []

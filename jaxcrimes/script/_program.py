"""Each kind of program that `python` takes, and how it is started."""

from __future__ import annotations

import ast
import bisect
import builtins
import codeop
import contextlib
import importlib.machinery
import importlib.util
import io
import itertools
import linecache
import marshal
import os
import pkgutil
import runpy
import sys
import traceback
import types
import zipfile
import zipimport
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from jaxcrimes.script._imports import hand_imports_to_program, once_jax_is_imported, own_imports
from jaxcrimes.source import treat_as_user_code

_PYC_HEADER_BYTES = 16


@dataclass(frozen=True)
class Program:
    """Something to run, and its arguments.

    Attributes:
        kind: `archive` is a folder or a zip file, and `command` is the code after `-c`.
        name: The path as it was typed, the module's name, the code itself, or `-`.
        source: What a script or standard input held.
        cells: A notebook's code cells, as plain Python in whole lines.
    """

    kind: Literal["script", "module", "archive", "command", "stdin", "notebook"]
    name: str
    args: tuple[str, ...] = ()
    source: bytes = b""
    cells: tuple[str, ...] = ()

    @classmethod
    def at(cls, path: str, args: Sequence[str] = ()) -> Program:
        """A script, a folder or a zip file. OSError if it cannot be read."""
        if pkgutil.get_importer(_absolute(path)):
            return cls("archive", path, tuple(args))
        return cls("script", path, tuple(args), Path(path).read_bytes())

    @property
    def words(self) -> list[str]:
        """What would follow `python` on a command line."""
        option = {"module": ["-m"], "command": ["-c"]}.get(self.kind, [])
        return [*option, self.name, *self.args]

    def run(
        self, watching: Callable[[], contextlib.AbstractContextManager[object]]
    ) -> BaseException | None:
        """Run it as the last work of this process, and return what it raised.

        `watching()` is entered once the program imports JAX, and is left with its exception. From
        this call on, code of ours that may import needs `own_imports`.
        """

        def begin() -> None:
            with own_imports():
                stack.enter_context(watching())

        hand_imports_to_program(self._folder() or ".")
        sys.orig_argv = [*sys.orig_argv[: _count_of_pythons_own_words()], *self.words]
        try:
            with contextlib.ExitStack() as stack:
                # The program imports JAX itself, since it may set environment variables first.
                once_jax_is_imported(begin)
                self.start()
        except BaseException as raised:
            return raised
        return None

    def start(self) -> None:
        """Run it as `__main__`. Whatever it raises, `SystemExit` too, comes out of this call."""
        sys.argv = self.words[:1] + list(self.args)
        if not sys.flags.safe_path:
            sys.path[:1] = [self._folder()]
        elif self.kind == "archive":
            sys.path.insert(0, self._folder())
        main = sys.modules["__main__"] = types.ModuleType("__main__")
        vars(main).update(__builtins__=builtins, __loader__=importlib.machinery.BuiltinImporter)
        if sys.version_info < (3, 14):
            vars(main).update(__annotations__={})
        _STARTERS[self.kind](self, vars(main))

    def cells_of(self, places: Iterable[tuple[str, int]]) -> str:
        """A sentence that says where those of the lines that are a notebook's lie in it, or ""."""
        starts = [1, *(end + 1 for end in itertools.accumulate(c.count("\n") for c in self.cells))]
        name, parts = Path(self.name).name, []
        for file, line in dict.fromkeys(places):
            if Path(file).name == name and line < starts[-1]:
                cell = bisect.bisect(starts, line)
                parts.append(f"line {line} is line {line - starts[cell - 1] + 1} of cell {cell}")
        return f"In the notebook, {', '.join(parts)}." if parts else ""

    def _print_notebook_error(self, kind: object, error: BaseException, entry: Any) -> None:
        """Before 3.13, Python's own hook would show the lines of the notebook's JSON."""
        traceback.print_exception(error)
        places = [(each.filename, each.lineno or 1) for each in traceback.extract_tb(entry)]
        if sentence := self.cells_of(places):
            print(sentence, file=sys.stderr)

    def _folder(self) -> str:
        """Where `python` has it look for modules first."""
        match self.kind:
            case "script" | "notebook":
                return str(Path(self.name).resolve().parent)
            case "archive":
                return _absolute(self.name)
        return str(Path.cwd()) if self.kind == "module" else ""


def _count_of_pythons_own_words() -> int:
    """The interpreter and its options, as in `python -u` of `python -u -m jaxcrimes run`."""
    count = len(sys.orig_argv) - len(sys.argv)
    return count - 1 if count > 1 and sys.orig_argv[count - 1] == "-m" else max(count, 1)


def _absolute(path: str) -> str:
    """As Python makes it: `pathlib` would drop a `./`."""
    return os.path.join(Path.cwd(), path) if path != "." else str(Path.cwd())  # noqa: PTH118


def hold_source(file: str, text: str) -> None:
    """Tracebacks and diagnoses read `text` from now on, whatever the file holds."""
    lines = [line.rstrip("\r\n") + "\n" for line in io.StringIO(text)]
    # With no time of change, `linecache.checkcache` leaves it be.
    linecache.cache[file] = (len(text), None, lines, file)


def _run_source(source: bytes, file: str, names: dict[str, Any]) -> None:
    code = compile(source, file, "exec", dont_inherit=True)
    # A pipe can be read only once, and a script may be edited during a long run.
    hold_source(file, importlib.util.decode_source(source))
    exec(code, names)


def _start_script(program: Program, names: dict[str, Any]) -> None:
    file = _absolute(program.name)
    treat_as_user_code(file)
    names.update(__file__=file, __cached__=None)
    if program.source.startswith(importlib.util.MAGIC_NUMBER):
        names["__loader__"] = importlib.machinery.SourcelessFileLoader("__main__", file)
        exec(marshal.loads(program.source[_PYC_HEADER_BYTES:]), names)
    else:
        names["__loader__"] = importlib.machinery.SourceFileLoader("__main__", file)
        _run_source(program.source, file, names)


def _start_stdin(program: Program, names: dict[str, Any]) -> None:
    names.update(__file__="<stdin>", __cached__=None)
    _run_source(program.source, "<stdin>", names)


def _start_command(program: Program, names: dict[str, Any]) -> None:
    # Python says `<string>`, but so does generated code, which is not the user's.
    _run_source(os.fsencode(program.name), "<command>", names)


def _start_module(program: Program, names: dict[str, Any]) -> None:
    package = program.name.partition(".")[0]
    is_library = package in sys.stdlib_module_names or package in ("", "jax", "jaxcrimes")
    if not is_library and (spec := importlib.util.find_spec(package)):
        for place in spec.submodule_search_locations or filter(None, [spec.origin]):
            treat_as_user_code(place)
    # This is the function that the interpreter itself calls, and a traceback shows it.
    runpy._run_module_as_main(program.name)  # type: ignore[attr-defined]


def _start_archive(program: Program, names: dict[str, Any]) -> None:
    treat_as_user_code(sys.path[0])
    if isinstance(importer := pkgutil.get_importer(sys.path[0]), zipimport.zipimporter):
        with zipfile.ZipFile(importer.archive) as archive:
            for member in archive.namelist():
                if member.endswith(".py"):
                    file = os.path.join(importer.archive, *member.split("/"))  # noqa: PTH118
                    hold_source(file, archive.read(member).decode(errors="replace"))
    runpy._run_module_as_main("__main__", alter_argv=False)  # type: ignore[attr-defined]


def _start_notebook(program: Program, names: dict[str, Any]) -> None:
    """As Jupyter runs it: in its own folder, showing each cell's last value.

    Its cells are one text to the diagnosis, which must see what a later cell does with a value.
    """
    file = str(Path(program.name).absolute())
    os.chdir(Path(file).parent)
    treat_as_user_code(file)
    hold_source(file, "".join(itertools.takewhile(_is_python, program.cells)))
    names["display"] = print
    sys.excepthook = program._print_notebook_error
    # It carries an import from `__future__` on to the later cells.
    compiler = codeop.Compile()
    compiler.flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    lines_before = 0
    for number, text in enumerate(program.cells, start=1):
        # `ast.parse` would put a frame of its own in the traceback of a syntax error.
        cell: Any = compile(text, f"<cell {number}>", "exec", ast.PyCF_ONLY_AST, dont_inherit=True)
        body = ast.increment_lineno(cell, lines_before).body
        lines_before += text.count("\n")
        is_shown = body and isinstance(body[-1], ast.Expr) and not text.rstrip().endswith(";")
        shown = [body.pop()] if is_shown else []
        for tree, mode in (ast.Module(body, []), "exec"), (ast.Interactive(shown), "single"):
            if awaited := eval(compiler(tree, file, mode), names):  # type: ignore[arg-type]
                importlib.import_module("asyncio").run(awaited)


def _is_python(text: str) -> bool:
    try:
        ast.parse(text)
    except (SyntaxError, ValueError):
        return False
    return True


_STARTERS = {
    "script": _start_script,
    "stdin": _start_stdin,
    "command": _start_command,
    "module": _start_module,
    "archive": _start_archive,
    "notebook": _start_notebook,
}


def script_problem(script: str) -> str | None:
    """Why `script` cannot be run, or None if it can."""
    path = Path(script)
    if not path.exists():
        return f"cannot open {script!r}: there is no such file. Check the path."
    if path.is_dir() and not (path / "__main__.py").is_file():
        return f"{script!r} is a folder without a __main__.py. Name the script inside it."
    if not os.access(path, os.R_OK):
        return f"cannot read {script!r}. Check its permissions."
    return None


def run_script(script: str, args: Sequence[str] = ()) -> None:
    """Run `script` as `__main__`. Whatever it raises, `SystemExit` too, comes out of this call.

    `sys.argv`, `sys.path` and `__main__` stay the script's afterwards, since its threads and exit
    handlers may still run. So call this once, as the last work of a process.
    """
    Program.at(script, args).start()

"""Imports a learner's file one statement at a time, since people leave experiments in them."""

from __future__ import annotations
import __future__

import ast
import builtins
import contextlib
import functools
import inspect
import linecache
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any, NoReturn

import jax

from jaxcrimes._jax_compat.exporting import restore_settings, settings, simulate_devices
from jaxcrimes._jax_compat.quick_compiling import compile_each_program_once, keep_compilations_in
from jaxcrimes.course import read_code
from jaxcrimes.course.syntax import names_needed, script_run_by
from jaxcrimes.errors import did_you_mean
from jaxcrimes.grading._doubts import (
    is_in,
    is_refusal,
    missing_module,
    our_fault,
    raised_at,
    summary,
)
from jaxcrimes.grading._messages import AnswerFile, Problem
from jaxcrimes.grading._trees import use_named_tuples_of
from jaxcrimes.processes import Report
from jaxcrimes.records import Doubt, Excerpt, to_json
from jaxcrimes.source import Span, bound_names, is_user_file, traceback_frames, treat_as_user_code

_MODULE_NAME = "answer"
# The package that stands for its folder, so that `from .helpers import ...` works.
_FOLDER = "answer_package.folder"
_MOST_NOTES = 10
_clear_caches = jax.clear_caches


class NothingToExamine(Exception):
    def __init__(self, message: str, excerpt: Excerpt | None = None) -> None:
        self.problem = Problem("load", message, excerpt)


class InputRefused(EOFError):
    """Nobody is there to answer `input()`."""


def describe_error(error: BaseException) -> str:
    """What follows "it", as in "it raised ValueError: no"."""
    if isinstance(error, InputRefused):
        return "asked for `input()`"
    if isinstance(error, SystemExit):
        return "tried to exit the program (SystemExit)"
    if isinstance(error, MemoryError):
        return f"ran out of memory ({type(error).__name__})"
    return f"raised {summary(error)}"


def lacking(error: BaseException) -> Doubt | None:
    """A doubt, if the error says that this machine lacks a module, or has a broken one."""
    if isinstance(error, ModuleNotFoundError):
        return missing_module("The answer", str(error.name or error).removeprefix(f"{_FOLDER}."))
    for frame, span in traceback_frames(error.__traceback__):
        name = str(frame.f_globals.get("__name__")).partition(".")[0]
        is_library = not is_user_file(span.file) and name not in ("jax", "jaxcrimes", "__main__")
        if frame.f_code.co_name == "<module>" and is_library:
            cause = f"The answer needs `{name}`, which cannot be imported here ({summary(error)})."
            return Doubt("machine", f"{cause} Upgrade it, and grade again.")
    return None


@functools.cache
def set_up_jax(devices: int, compilation_cache: str | None) -> None:
    simulate_devices(devices)
    compile_each_program_once()
    if compilation_cache:
        keep_compilations_in(compilation_cache)


class Answer:
    """The learner's file, run as a module that is not `__main__`."""

    def __init__(self, request: AnswerFile, report: Report) -> None:
        set_up_jax(request.devices, request.compilation_cache)
        self.file, self.name, self._source = request.file, request.function, request.source
        self._report = report
        self._stand_ins = {name: _defined(name, code) for name, code in request.stand_ins.items()}
        self._module = types.ModuleType(_MODULE_NAME)
        self.variables: dict[str, Any] = vars(self._module)
        self._statements: list[ast.stmt] = []
        self._skipped: dict[ast.stmt, BaseException] = {}
        self._settings = settings()
        self._ignored_settings: set[str] = set()
        self._has_called_a_function = False

    @property
    def notes(self) -> tuple[str, ...]:
        skipped = [
            f"Line {statement.lineno} was skipped: it {describe_error(error)}."
            for statement, error in self._skipped.items()
        ]
        ignored = [
            f"The setting `{name}` was ignored: grading uses JAX's defaults."
            for name in sorted(self._ignored_settings)
        ]
        return (*skipped[:_MOST_NOTES], *ignored)

    @property
    def doubt(self) -> Doubt | None:
        """If the function needs a statement that was skipped through no fault of the answer."""
        needed = names_needed(self._source, self.name) if self._skipped else set()
        for statement, error in self._skipped.items():
            names = bound_names(ast.Module([statement], []))
            is_open = "*" in names or script_run_by(statement) is not None
            unbound = needed - self.variables.keys() - vars(builtins).keys()
            if not (names & needed or (is_open and unbound)):
                continue
            where = raised_at(error, self.file.__eq__)
            in_library = where and where.file != self.file and not is_in("grading", where.file)
            if in_library and not is_refusal(error):
                return our_fault(error)
            if doubt := lacking(error):
                return doubt
        return None

    def load(self) -> Callable[..., Any]:
        self._report(check="load", doing="its top-level statements ran")
        lines = [f"{line}\n" for line in self._source.split("\n")]
        linecache.cache[self.file] = (len(self._source), None, lines, self.file)
        treat_as_user_code(self.file)
        self.variables.update(__file__=self.file, __package__=_FOLDER)
        sys.modules[_MODULE_NAME] = self._module
        folder = Path(self.file).parent
        for name, path in ((_FOLDER, folder), (_FOLDER.partition(".")[0], folder.parent)):
            sys.modules[name] = types.ModuleType(name)
            sys.modules[name].__path__ = [str(path)]
        # Last, so that a stray jax.py or random.py beside the answer shadows nothing.
        sys.path.append(str(folder))
        sys.argv, sys.dont_write_bytecode = [self.file], True
        builtins.input = _refuse_input
        self._run_statements(self._parse())
        use_named_tuples_of(self.variables)
        # A demo may have jitted the function, and a cached trace would hide what its body does.
        if self._has_called_a_function:
            _clear_caches()
        return self._function(self.name)

    def undo_settings(self) -> None:
        self._ignored_settings.update(restore_settings(self._settings))

    def definition_span(self) -> Span:
        """The first decorator if there is one, since that is where a function is made static."""
        node: ast.stmt | ast.expr | None = self._definition()
        node = next(iter(getattr(node, "decorator_list", ())), node)
        return Span.of_node(self.file, node) if node else Span(self.file, 1, 1)

    def _definition(self) -> ast.stmt | None:
        """The last top-level statement that binds the function's name."""
        binding = (
            s for s in self._statements[::-1] if self.name in bound_names(ast.Module([s], []))
        )
        return next(binding, None)

    def _parse(self) -> int:
        """Returns the compiler flags that its `__future__` imports ask for."""
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                code = compile(self._source, self.file, "exec", dont_inherit=True)
                self._statements = ast.parse(self._source).body
        except SyntaxError as error:
            line = error.lineno or 1
            text = linecache.getline(self.file, line).rstrip("\n")
            start = max((error.offset or 1) - 1, 0)
            end = (error.end_offset or 0) - 1 if error.end_lineno == line else len(text)
            message = f"{type(error).__name__} on line {line}: {error.msg}. Correct it and save."
            excerpt = Excerpt(self.file, line, text, start, max(end, start + 1))
            raise NothingToExamine(message, excerpt) from None
        except (ValueError, RecursionError, MemoryError) as error:
            raise NothingToExamine(
                f"Python cannot read the file: it {describe_error(error)}."
            ) from None
        return code.co_flags & __future__.annotations.compiler_flag

    def _run_statements(self, flags: int) -> None:
        self.variables.update(self._stand_ins)
        for statement in self._statements:
            self._report(at=to_json(Excerpt.of_line(self.file, statement.lineno)))
            try:
                with self._noticing_calls(statement):
                    if (script := script_run_by(statement)) is not None:
                        self._run_script(script)
                    else:
                        self._run(statement, self.file, flags)
            except BaseException as error:
                self._skipped[statement] = error
            # At once, since the next statement may wrap one, as in `batched = vmap(step)`.
            self.variables.update(self._stand_ins)
            self.undo_settings()

    @contextlib.contextmanager
    def _noticing_calls(self, statement: ast.stmt) -> Iterator[None]:
        """Of the user's own functions. Imports are too slow to watch, so a user's module counts."""
        modules = set(sys.modules)

        def notice(frame: types.FrameType, *event: object) -> None:
            code = frame.f_code
            if code.co_flags & inspect.CO_OPTIMIZED and is_user_file(code.co_filename):
                self._has_called_a_function = True
                sys.setprofile(None)

        if not (self._has_called_a_function or isinstance(statement, ast.Import | ast.ImportFrom)):
            sys.setprofile(notice)
        try:
            yield
        finally:
            sys.setprofile(None)
            new = (sys.modules[name] for name in sys.modules.keys() - modules)
            files = filter(None, (getattr(module, "__file__", None) for module in new))
            self._has_called_a_function |= any(map(is_user_file, files))

    def _run(self, node: ast.stmt, file: str, flags: int) -> None:
        exec(compile(ast.Module([node], []), file, "exec", flags, True), self.variables)

    def _run_script(self, script: str) -> None:
        """As `%run` does. A path into the student's own drive counts by its last part."""
        folder, given = Path(self.file).parent, PureWindowsPath(script)
        names = [Path(*given.parts)] * (not given.anchor) + [Path(given.name)]
        paths = [folder / f"{name}{ending}" for name in names for ending in ("", ".py", ".ipynb")]
        if (path := next(filter(Path.is_file, paths), None)) is None:
            raise ModuleNotFoundError(f"{script} is not beside the answer", name=script)
        source = read_code(path).source(self.name)
        linecache.cache[str(path)] = (len(source), None, source.splitlines(True), str(path))
        treat_as_user_code(path)
        errors: list[BaseException] = []
        for statement in ast.parse(source, path).body:
            try:
                self._run(statement, str(path), __future__.annotations.compiler_flag)
            except BaseException as error:
                errors.append(error)
        if errors:
            raise next(filter(lacking, errors), errors[0])

    def _function(self, name: str) -> Callable[..., Any]:
        if callable(function := self.variables.get(name)):
            return function
        definition = self._definition()
        excerpt = Excerpt.of_line(self.file, definition.lineno) if definition else None
        if definition in self._skipped:
            reason = describe_error(self._skipped[definition])  # type: ignore[index]
            raise NothingToExamine(f"`{name}` could not be defined: it {reason}.", excerpt)
        if name in self.variables:
            kind = type(function).__name__
            message = (
                f"`{name}` must be a function, but is a `{kind}`. Rename whatever replaces it."
            )
            raise NothingToExamine(message, excerpt)
        if not self._statements:
            raise NothingToExamine(f"The file is empty: it must define the function `{name}`.")
        defined = {s.name: s.lineno for s in self._statements if isinstance(s, ast.FunctionDef)}
        message = f"The file has no function called `{name}` at its top level."
        close = [other for other in defined if len(defined) == 1 or did_you_mean(name, [other])]
        if close and close[0] != name:
            message += f" If `{close[0]}` is your answer, give it that name back."
            excerpt = Excerpt.of_line(self.file, defined[close[0]])
        raise NothingToExamine(message, excerpt)


def _defined(name: str, code: str) -> object:
    """A function of the model's, in a module where the answer's variables cannot affect it."""
    module = sys.modules[f"model_{name}"] = types.ModuleType(f"model_{name}")
    exec(compile(code, "<model answer>", "exec", dont_inherit=True), vars(module))
    return vars(module)[name]


def _refuse_input(prompt: object = "") -> NoReturn:
    raise InputRefused

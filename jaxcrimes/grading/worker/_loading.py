"""Imports a learner's file one statement at a time, since people leave experiments in them."""

from __future__ import annotations
import __future__

import ast
import builtins
import linecache
import sys
import types
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import jax

from jaxcrimes._jax_compat.exporting import keep_compilations_in, restore_settings, settings
from jaxcrimes.errors import did_you_mean
from jaxcrimes.grading._evidence import Problem
from jaxcrimes.processes import Report
from jaxcrimes.records import Excerpt, to_json
from jaxcrimes.source import treat_as_user_code

_MODULE_NAME = "answer"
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
    if isinstance(error, MemoryError) or "RESOURCE_EXHAUSTED" in _first_line(error):
        return f"ran out of memory ({type(error).__name__})"
    return f"raised {type(error).__name__}: {_first_line(error)}".rstrip(": .")


def _first_line(error: BaseException) -> str:
    try:
        return str(error).strip().partition("\n")[0][:300]
    except Exception:  # A learner's exception class can fail to print.
        return ""


class Answer:
    """The learner's file, run as a module that is not `__main__`."""

    def __init__(self, file: str, source: str, report: Report, cache: str | None) -> None:
        if cache:
            keep_compilations_in(cache)
        self.file, self._source, self._report = file, source, report
        self._module = types.ModuleType(_MODULE_NAME)
        self.variables: dict[str, Any] = vars(self._module)
        self._statements: list[ast.stmt] = []
        self._skipped: dict[ast.stmt, str] = {}
        self._settings = settings()
        self._ignored_settings: set[str] = set()

    @property
    def notes(self) -> list[str]:
        skipped = [
            f"Line {statement.lineno} was skipped: it {reason}."
            for statement, reason in self._skipped.items()
        ]
        ignored = [
            f"The setting `{name}` was ignored: grading uses JAX's defaults."
            for name in sorted(self._ignored_settings)
        ]
        return skipped[:_MOST_NOTES] + ignored

    def load(self, name: str) -> Callable[..., Any]:
        lines = [f"{line}\n" for line in self._source.split("\n")]
        linecache.cache[self.file] = (len(self._source), None, lines, self.file)
        treat_as_user_code(self.file)
        self.variables["__file__"] = self.file
        sys.modules[_MODULE_NAME] = self._module
        # Last, so that a stray jax.py or random.py beside the answer shadows nothing.
        sys.path.append(str(Path(self.file).parent))
        sys.argv, sys.dont_write_bytecode = [self.file], True
        builtins.input = _refuse_input
        self._run_statements(self._parse())
        # A demo may have jitted the function, and a cached trace would hide what its body does.
        _clear_caches()
        return self._function(name)

    def undo_settings(self) -> None:
        self._ignored_settings.update(restore_settings(self._settings))

    def definition(self, name: str) -> ast.stmt | None:
        """The last top-level statement that binds the name."""
        for statement in reversed(self._statements):
            targets = [getattr(t, "id", None) for t in getattr(statement, "targets", ())]
            if name in (getattr(statement, "name", None), *targets):
                return statement
        return None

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
        for statement in self._statements:
            self._report(at=to_json(Excerpt.of_line(self.file, statement.lineno)))
            try:
                code = compile(ast.Module([statement], []), self.file, "exec", flags, True)
                exec(code, self.variables)
            except BaseException as error:
                self._skipped[statement] = describe_error(error)
            self.undo_settings()

    def _function(self, name: str) -> Callable[..., Any]:
        if callable(function := self.variables.get(name)):
            return function
        definition = self.definition(name)
        excerpt = Excerpt.of_line(self.file, definition.lineno) if definition else None
        if definition in self._skipped:
            reason = self._skipped[definition]  # type: ignore[index]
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


def _refuse_input(prompt: object = "") -> NoReturn:
    raise InputRefused

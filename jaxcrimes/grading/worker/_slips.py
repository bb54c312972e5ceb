"""Finds a place in the learner's own lines where one small edit makes a wrong array right."""

from __future__ import annotations

import ast
import collections
import copy
import inspect
import linecache
import time
from collections.abc import Callable
from types import CodeType, FrameType, FunctionType

import numpy as np

from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.grading._messages import Problem, WrongArray
from jaxcrimes.grading._trees import Tree, named
from jaxcrimes.grading.worker._causes import are_telling, is_equal, run_watched, unpacked
from jaxcrimes.grading.worker._edits import Edit, edits_of
from jaxcrimes.grading.worker._loading import Answer
from jaxcrimes.records import Excerpt
from jaxcrimes.source import Span, syntax_tree

# The learner is waiting for the verdict.
_MOST_CPU_SECONDS = 3
# The path and the shape of each leaf.
_Form = tuple[tuple[str, tuple[int, ...]], ...]


def slip_in(
    key: str, wrong: WrongArray, function: Callable[..., Tree], answer: Answer, starter: str
) -> Problem | None:
    """It names the place and the sort of edit, and leaves the edit itself to the learner."""
    cases = list(map(unpacked, wrong.cases))
    if wrong.is_gradient or not are_telling(cases):
        return None

    def is_right(case: tuple[Tree, np.ndarray]) -> bool:
        result = run_watched(function, copy.deepcopy(case[0]), lambda _: None) or []
        return len(result) > wrong.position and is_equal(result[wrong.position], case[1])

    variables = _Variables()
    result = run_watched(function, copy.deepcopy(cases[0][0]), variables.see)
    # Under a transformation it may be wrong where a plain call is right.
    if result is None or is_equal(result[wrong.position], cases[0][1]):
        return None
    owners = _own_expressions(answer, starter, variables.lines)
    deadline = time.process_time() + _MOST_CPU_SECONDS
    for edit in edits_of(list(owners), lambda name: variables.alike(name, owners[name][0])):
        if time.process_time() > deadline:
            break
        definition, edited = owners[edit.node]
        try:
            original, edited.__code__ = edited.__code__, _code(definition, edit, answer.file)
        except SyntaxError:  # Such as a keyword that the call has already.
            continue
        try:
            if all(map(is_right, cases)):
                place = "the result" if wrong.name == "result" else f"`{wrong.name}`"
                message = (
                    f"Look at {quote(edit.node)} on line {edit.node.lineno}: with {edit.words}, "
                    f"{place} comes out right."
                )
                return Problem(key, message, Excerpt.of_span(Span.of_node(answer.file, edit.node)))
        finally:
            edited.__code__ = original
    return None


class _Variables:
    """The lines that ran, and the structures and shapes that each variable had."""

    def __init__(self) -> None:
        self.lines: set[int] = set()
        self._forms: dict[str, set[_Form]] = collections.defaultdict(set)

    def see(self, frame: FrameType) -> None:
        self.lines.add(frame.f_lineno)
        for name, value in dict(frame.f_locals).items():
            if form := tuple((path, np.shape(leaf)) for path, leaf in named(value, "").items()):
                self._forms[name].add(form)

    def alike(self, name: ast.Name, definition: ast.FunctionDef) -> list[str]:
        """The function's other variables, and tuples of them, that have had this one's form."""
        forms, found = self._forms.get(name.id, set()), {}
        for node in ast.walk(definition):
            if isinstance(node, ast.Name | ast.arg):
                other = node.id if isinstance(node, ast.Name) else node.arg
                found[other] = other != name.id and bool(forms & self._forms[other])
            elif isinstance(node, ast.Tuple) and all(isinstance(e, ast.Name) for e in node.elts):
                paths = [f"[{at}]" for at in range(len(node.elts))]
                found[ast.unparse(node)] = any([path for path, _ in f] == paths for f in forms)
        return [code for code, is_alike in found.items() if is_alike]


def _own_expressions(
    answer: Answer, starter: str, lines_run: set[int]
) -> dict[ast.expr, tuple[ast.FunctionDef, FunctionType]]:
    """Each with its function. A line of the starter is either right, or the exercise."""
    given = {line.strip() for line in starter.splitlines()}
    found = {}
    for definition in getattr(syntax_tree(answer.file), "body", ()):
        if not isinstance(definition, ast.FunctionDef):
            continue
        function = inspect.unwrap(answer.variables.get(definition.name, print))
        if not isinstance(function, FunctionType):
            continue
        # The name may have been bound again, to another function.
        code = function.__code__
        first = min([definition.lineno, *(node.lineno for node in definition.decorator_list)])
        if (code.co_filename, code.co_firstlineno) != (answer.file, first):
            continue
        for node in (node for statement in definition.body for node in ast.walk(statement)):
            if not isinstance(node, ast.expr) or node.lineno not in lines_run:
                continue
            if linecache.getline(answer.file, node.lineno).strip() not in given:
                found[node] = definition, function
    return found


def _code(definition: ast.FunctionDef, edit: Edit, file: str) -> CodeType:
    # What `deepcopy` is told it has copied already, it puts in as it is.
    edited = copy.deepcopy(definition, {id(edit.node): edit.replacement})
    module = compile(ast.fix_missing_locations(ast.Module([edited], [])), file, "exec")
    return next(c for c in module.co_consts if getattr(c, "co_name", None) == definition.name)

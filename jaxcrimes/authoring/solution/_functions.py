"""Reads the `@cases` decorators, which say what is graded and for how many points."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from jaxcrimes.authoring.solution._lines import Line, extent
from jaxcrimes.authoring.solution._markers import HIDDEN, TESTS
from jaxcrimes.course import CaseGroup
from jaxcrimes.course._toml import is_amount, is_count, is_flag, is_list_of
from jaxcrimes.errors import did_you_mean

_FLAG, _AMOUNT = ("True or False", is_flag), ("a number, 0 or more", is_amount)
_OPTIONS: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "points": _AMOUNT,
    "hidden": _FLAG,
    "vmap": _FLAG,
    "grad": _FLAG,
    "fixed_graph": _FLAG,
    "sizes": ("a list such as [5, 8]", is_list_of(is_count)),
    "rtol": _AMOUNT,
    "atol": _AMOUNT,
}


@dataclass
class Function:
    """One that students write.

    Attributes:
        groups: Each with the function that draws its inputs.
        options: Those of its decorators that hold for all of its groups.
        arguments: How many values a case has. Any other parameter keeps its default.
        static: The parameters that its cases are seen to give a `Static`.
    """

    node: ast.FunctionDef
    groups: dict[CaseGroup, ast.FunctionDef] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    arguments: int = 0
    static: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def points(self) -> float:
        return round(sum(group.points for group in self.groups), 12)

    @property
    def parameters(self) -> list[str]:
        return _parameters(self.node)[: self.arguments]

    @property
    def transforms(self) -> list[str]:
        return ["jit", *(name for name in ("vmap", "grad") if self.options.get(name))]


def example_for(name: str) -> str:
    return (
        f"Below it, write `@cases({name}, points=2)` on a function of `(rng, size)` that returns "
        "its arguments. Import `cases` from `jaxcrimes.course`."
    )


def graded_functions(lines: Sequence[Line], module: ast.Module) -> list[Function]:
    """In the file's order. What draws their inputs is marked as tests, and loses its decorator."""
    functions: dict[str, Function] = {}
    for statement in ast.walk(module):
        if isinstance(statement, ast.ImportFrom) and statement.module == "jaxcrimes.course":
            for line in lines[extent(statement)]:
                line.regions.add(TESTS)
        if not isinstance(statement, ast.FunctionDef):
            continue
        for decorator in (d for d in statement.decorator_list if _called(d) == "cases"):
            line = lines[decorator.lineno - 1]
            if statement not in module.body:
                raise line.mistake("`@cases` is indented.", "Move it to the top level.")
            node, options = _target(decorator, module, line), _options(decorator, line)
            _add_group(functions.setdefault(node.name, Function(node)), statement, options, line)
            _set_aside(lines, statement, decorator)
    for function in functions.values():
        _check(function, lines)
    return sorted(functions.values(), key=lambda function: function.node.lineno)


def _called(node: ast.expr) -> str:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def _target(decorator: ast.expr, module: ast.Module, line: Line) -> ast.FunctionDef:
    match decorator:
        case ast.Call(args=[ast.Name(name) | ast.Constant(str(name))]):
            defined = [node for node in module.body if isinstance(node, ast.FunctionDef)]
        case _:
            advice = "Name the function, then its points: `@cases(rollout, points=2)`."
            raise line.mistake("`@cases` takes one function, and then keywords.", advice)
    found = [node for node in defined if node.name == name]
    if len(found) > 1:
        raise line.mistake(f"`{name}` is defined twice.", "Keep one, so that no copy is given out.")
    if not found:
        guess = did_you_mean(name, [node.name for node in defined])
        advice = f"{guess}It must be written with `def`, at the top level."
        raise line.mistake(f"There is no function `{name}`.", advice)
    return found[0]


def _options(decorator: ast.expr, line: Line) -> dict[str, Any]:
    options = {}
    for keyword in getattr(decorator, "keywords", ()):
        if (key := keyword.arg or "**") not in _OPTIONS:
            choices = f"{did_you_mean(key, _OPTIONS)}The options are {', '.join(_OPTIONS)}."
            raise line.mistake(f"`@cases` has no option `{key}`.", choices)
        wanted, fits = _OPTIONS[key]
        try:
            value = ast.literal_eval(keyword.value)
        except (ValueError, TypeError):
            value = None
        options[key] = list(value) if isinstance(value, tuple) else value
        if not fits(options[key]):
            cause = f"`{key}` is `{ast.unparse(keyword.value)}`."
            raise line.mistake(cause, f"Write it out, as {wanted}.")
    if "points" not in options:
        raise line.mistake("These cases have no points.", "Add them, as in `points=2`.")
    return options


def _add_group(
    function: Function, draw: ast.FunctionDef, options: dict[str, Any], line: Line
) -> None:
    if draw is function.node:
        raise line.mistake(f"`@cases` is on `{draw.name}` itself.", example_for(draw.name))
    if len(_parameters(draw)) - len(draw.args.defaults) > 2 or not _parameters(draw):
        advice = f"Write `def {draw.name}(rng, size):`. `rng` is a NumPy generator."
        raise line.mistake(f"`{draw.name}` has the wrong parameters.", advice)
    name = draw.name.strip("_").replace("_", " ") or "ordinary inputs"
    if any(group.name == name for group in function.groups):
        cause = f"`{function.name}` has two groups of cases called `{draw.name}`."
        raise line.mistake(cause, "Give this one another name.")
    is_hidden = options.pop("hidden", False) or HIDDEN in line.regions
    function.groups[CaseGroup(name, options.pop("points"), is_hidden)] = draw
    for key, value in options.items():
        if function.options.setdefault(key, value) != value:
            cause = f"`{key}` differs from that of the other cases of `{function.name}`."
            raise line.mistake(cause, "It holds for them all, so give it once.")


def _set_aside(lines: Sequence[Line], draw: ast.FunctionDef, decorator: ast.expr) -> None:
    start = extent(draw).start
    while start and lines[start - 1].python.startswith("#"):
        start -= 1
    for line in lines[start : draw.end_lineno]:
        line.regions.add(TESTS)
    for line in lines[decorator.lineno - 1 : decorator.end_lineno]:
        line.python = ""


def _check(function: Function, lines: Sequence[Line]) -> None:
    name, line = function.name, lines[function.node.lineno - 1]
    if not function.points:
        raise line.mistake(f"`{name}` is worth nothing.", "Give some of its cases points.")
    if all(group.is_hidden for group in function.groups):
        advice = "Add some that students can try. They may have `points=0`."
        raise line.mistake(f"All the cases of `{name}` are hidden.", advice)
    most = len(_parameters(function.node))
    least = most - len(function.node.args.defaults)
    if not most or function.node.args.vararg or None in function.node.args.kw_defaults:
        advice = "Give it one or more plain parameters, and a default for any after a `*`."
        raise line.mistake(f"`{name}` cannot be called with a case's values.", advice)
    for draw in function.groups.values():
        for result in _tuples_from(draw) if most > 1 else ():
            count = len(result.elts)
            if not least <= count <= most or function.arguments not in (0, count):
                wanted = ", ".join(_parameters(function.node)[: function.arguments or least])
                cause = f"This gives `{name}` {count} value{'s' * (count != 1)}."
                raise lines[result.lineno - 1].mistake(cause, f"Give one for each of: {wanted}.")
            function.arguments = count
            given = zip(_parameters(function.node), result.elts, strict=False)
            function.static = [name for name, value in given if _called(value) == "Static"]
    function.arguments = function.arguments or least or 1


def _parameters(node: ast.FunctionDef) -> list[str]:
    return [parameter.arg for parameter in (*node.args.posonlyargs, *node.args.args)]


def _tuples_from(node: ast.AST) -> list[ast.Tuple]:
    """What a function returns or yields, where its length can be seen."""
    found = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.Return | ast.Yield) and isinstance(child.value, ast.Tuple):
            found += [child.value] * all(type(x) is not ast.Starred for x in child.value.elts)
        elif not isinstance(child, ast.FunctionDef | ast.Lambda):
            found += _tuples_from(child)
    return found

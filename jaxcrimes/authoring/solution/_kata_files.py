"""The files of the katas that a solution becomes: one kata for each function."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterable, Iterator, Sequence
from importlib import metadata

from jaxcrimes.authoring._handout import toml_value
from jaxcrimes.authoring.solution._functions import Function
from jaxcrimes.authoring.solution._lines import Cell, Line, cells_of, extent, parse
from jaxcrimes.authoring.solution._questions import heading_on
from jaxcrimes.authoring.solution._solution import Solution
from jaxcrimes.authoring.solution._starter import as_notebook, as_script, starter_lines
from jaxcrimes.course import HIDDEN_CASES, MODEL_ANSWER, STARTER_NOTEBOOK
from jaxcrimes.records import as_points

# Two, so that an answer cannot rely on one.
_SIZES = [5, 8]
_INSTALLED_WITH_US = {"jax", "jaxlib", "jaxcrimes", "numpy", "scipy"}
_MODULE = MODEL_ANSWER.removesuffix(".py")


def title_of(lines: Iterable[Line]) -> str:
    return next(filter(None, map(heading_on, lines)), "")


def kata_files(solution: Solution, name: str, ids: Sequence[str]) -> Iterator[dict[str, str]]:
    """For each function, the text of each file by its name. Students' files are called `name`."""
    starter = starter_lines(solution.lines, solution.functions, solution.questions)
    hand_in = (
        f"Write every part in one file, and hand that in: `{name}.py` or `{name}.ipynb`,\n"
        "from the handout's folder `starters`."
    )
    check = "To check it, run `jaxcrimes grade FILE --course HANDOUT`."
    whole = [*starter, Line(f"## Handing in\n\n{hand_in}\n{check}", "markdown", "", Cell())]
    defined = {s.name: extent(s) for s in parse(starter).body if isinstance(s, ast.FunctionDef)}
    headings = [index for index, line in enumerate(starter) if heading_on(line)]
    first = defined[next(iter(solution.functions.values())).name].start
    story, start = starter[: min([*headings[1:2], first])], 0
    for number, function in enumerate(solution.functions.values()):
        own, is_last = defined[function.name], number == len(ids) - 1
        above = starter[start : own.start]
        worth = [line for line in above if line.place == starter[own.start].place]
        titles = [*filter(None, map(heading_on, above))][(number == 0 and len(ids) > 1) :]
        brief = [
            *_prose([*story, *above] if number else above),
            f"```python\n{as_script([*worth, *starter[own]])}```",
            *_prose(starter[own.stop :] if is_last else ()),
            hand_in,
        ]
        title = titles[-1] if titles else function.name
        files = {
            "kata.toml": _settings(solution, function, ids[number], title, name),
            "lesson.md": "\n\n".join(brief) + "\n",
            "buggy.py": as_script(whole),
            "fixed.py": python_of(solution.model_answer),
            MODEL_ANSWER: python_of(solution.code_for(function)),
            "spec.py": _cases(function, hidden=False) + _oracle(function),
        }
        if any(group.is_hidden for group in function.groups):
            files[HIDDEN_CASES] = _cases(function, hidden=True)
        yield files | ({} if number else {STARTER_NOTEBOOK: as_notebook(whole)})
        start = own.stop


def python_of(lines: Iterable[Line]) -> str:
    return "\n".join(line.python for line in lines).rstrip() + "\n"


def _prose(lines: Iterable[Line]) -> list[str]:
    cells = cells_of(line for line in lines if line.kind == "markdown" and not line.is_marker)
    return [text for cell in cells if (text := "\n".join(x.text for x in cell).strip())]


def _settings(solution: Solution, function: Function, id: str, title: str, name: str) -> str:
    def table(header: str, **values: object) -> str:
        pairs = (f"{key} = {toml_value(value)}\n" for key, value in values.items() if value != [])
        return header + "".join(pairs)

    rules = {key: value for key, value in function.options.items() if key not in ("vmap", "grad")}
    tables = [
        table(
            "",
            id=id,
            title=title,
            function=function.name,
            points=function.points,
            file=f"{name}.py",
            starts_from="contract",
            requirements=_requirements(solution.model_answer + solution.code_for(function)),
        ),
        table("[grading]\n", **{"transforms": function.transforms, "sizes": _SIZES} | rules),
    ]
    for group in function.groups:
        tables += [
            table("[[groups]]\n", name=group.name, points=group.points, hidden=group.is_hidden)
        ]
    for part in (q.written for q in solution.questions if q.after == function.name):
        keys = {"name": part.name, "title": part.title, "points": as_points(part.points)}
        tables += [table("[[written]]\n", **keys, rubric=part.rubric or [])]
    return "\n".join(tables)


def _requirements(lines: Sequence[Line]) -> list[str]:
    """The installed packages that the code imports, as pip names them."""
    modules = set()
    for node in ast.walk(parse(lines)):
        if isinstance(node, ast.Import):
            modules |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module:
            modules.add(node.module.partition(".")[0])
    others = modules - _INSTALLED_WITH_US - sys.stdlib_module_names
    known = metadata.packages_distributions() if others else {}
    return sorted({known[module][0] for module in others if module in known})


def _cases(function: Function, hidden: bool) -> str:
    rest = f"{function.arguments}, rng, size"
    calls = [
        f"    yield from drawn({toml_value(group.name)}, {_MODULE}.{draw.name}, {rest})\n"
        for group, draw in function.groups.items()
        if group.is_hidden == hidden
    ]
    imports = f"import {_MODULE}\n\nfrom jaxcrimes.course import drawn\n"
    return f"{imports}\n\ndef cases(rng, size):\n{''.join(calls)}"


def _oracle(function: Function) -> str:
    parameters = ", ".join(function.parameters)
    return (
        f"\n\ndef jax_oracle({parameters}):\n    return {_MODULE}.{function.name}({parameters})\n"
    )

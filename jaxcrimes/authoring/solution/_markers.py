"""Finds what nbgrader's and otter's markers keep from students."""

from __future__ import annotations

import ast
import difflib
import re
from collections.abc import Sequence

from jaxcrimes.authoring.solution._lines import Line, cells_of, extent

SOLUTION, RUBRIC, TESTS, HIDDEN, IGNORE = (
    "SOLUTION",
    "MARK SCHEME",
    "TESTS",
    "HIDDEN TESTS",
    "IGNORE",
)
NOT_THE_ANSWER = frozenset([TESTS, HIDDEN, IGNORE])
# Otter's markers in raw cells, around cells that may have markers of their own.
_SOLUTION_CELLS = "SOLUTION CELLS"
_SPELLINGS = {
    "SOLUTIONS?|ANSWER": SOLUTION,
    "MARK(?:ING)? SCHEME|RUBRIC": RUBRIC,
    "HIDDEN TESTS?": HIDDEN,
    "TEST CONFIG": "TEST CONFIG",
    "TESTS?": TESTS,
    "IGNORE": IGNORE,
    "PROMPT": "PROMPT",
    "QUESTION": "QUESTION",
}
_BLOCK = re.compile(rf"\b(BEGIN|START|END) ({'|'.join(_SPELLINGS)})\b( NO PROMPT)?")
_WORTH_A_GUESS = [
    f"{end} {name}" for end in ("BEGIN", "END") for name in (SOLUTION, RUBRIC, HIDDEN)
]
_AT_THE_END = re.compile(r"#+\s*(SOLUTIONS?\b.*|(?i:solution( no prompt)?)\W*)$")
_IN_PROSE = re.compile(r"(?i)[\W_]*solution([\W_]*$|[*_]*[:.]|\*\*|__)")
_AROUND = "Put `### BEGIN SOLUTION` above the solution, and `### END SOLUTION` below it."


def is_kept_back(line: Line) -> bool:
    has_region = not line.regions.isdisjoint({SOLUTION, RUBRIC, *NOT_THE_ANSWER})
    return has_region or line.is_marker or line.kind == "raw"


def mark(lines: Sequence[Line], module: ast.Module) -> None:
    """Fills in each line's `regions`, `stub` and `is_marker`."""
    _mark_blocks(lines)
    statements = [node for node in ast.walk(module) if isinstance(node, ast.stmt)]
    for number, line in enumerate(lines, start=1):
        if line.kind == "code" and not is_kept_back(line):
            _mark_statement(lines, number, statements)
    for cell in cells_of(lines):
        _mark_cell(cell)


def _mark_blocks(lines: Sequence[Line]) -> None:
    begun: dict[str, Line] = {}
    for line in lines:
        line.regions = set(begun)
        if SOLUTION in begun:
            line.stub = begun[SOLUTION].stub
        for end, spelling, is_silent in _blocks_on(line):
            name = next(name for form, name in _SPELLINGS.items() if re.fullmatch(form, spelling))
            region = _SOLUTION_CELLS if (name, line.kind) == (SOLUTION, "raw") else name
            if end == "END" and begun.pop(region, None) is None:
                advice = f"Put a line `### BEGIN {name}` above it, or take it out."
                raise line.mistake(f"`END {spelling}` ends nothing.", advice)
            if end != "END":
                if region in begun:
                    raise _unended(begun[region], name)
                begun[region], line.stub = line, "" if is_silent else line.stub
            line.regions.add(region)
    for region, line in begun.items():
        raise _unended(line, SOLUTION if region == _SOLUTION_CELLS else region)


def _unended(line: Line, name: str) -> Exception:
    return line.mistake(f"`BEGIN {name}` is never ended.", f"Put a line `### END {name}` below it.")


def _blocks_on(line: Line) -> list[tuple[str, str, str]]:
    """Among other words, a marker counts only in capitals, or at the start of a comment."""
    code, _, remark = line.text.partition("#") if line.kind == "code" else ("", "", line.text)
    words = " ".join(re.findall(r"[^\W_]+", remark))
    if alone := _BLOCK.fullmatch(words.upper()):
        line.is_marker = not code.strip(" \t\"';=_")
        return [(alone[1], alone[2], alone[3])]
    if line.kind == "code":
        words = re.sub(r"(?i)^(begin|end) solution\b", lambda start: start[0].upper(), words)
    if found := _BLOCK.findall(words):
        line.is_marker = line.kind == "code" and not code.strip()
        if line.kind != "code":
            line.text = re.sub(rf"[#=*<!-]* *{_BLOCK.pattern} *[#=*>-]*", "", line.text).strip()
        return found
    guesses = [words.upper(), " ".join(words.upper().replace("START", "BEGIN").split()[::-1])]
    close = [m for g in guesses for m in difflib.get_close_matches(g, _WORTH_A_GUESS, 1, 0.88)]
    if code.strip() and words.startswith("SOL") and not _AT_THE_END.search(line.text):
        close += difflib.get_close_matches(words, [SOLUTION, "SOLUTION NO PROMPT"], 1, 0.8)
    if close:
        advice = f"If you meant `# {close[0]}`, write that. Otherwise use other words."
        raise line.mistake(f"`{words}` is nearly a marker.", advice)
    return []


def _mark_statement(lines: Sequence[Line], number: int, statements: list[ast.stmt]) -> None:
    """A marker at the end of any line of a statement stands for the whole of it."""
    line = lines[number - 1]
    marker = _AT_THE_END.search(line.text)
    if not (marker or re.search(r"#\s*(IGNORE|SEED)\s*$", line.text)):
        return
    around = [s for s in statements if extent(s).start < number <= extent(s).stop]
    if not around or line.text.lstrip().startswith("#"):
        if marker:
            raise line.mistake("`# SOLUTION` is not at the end of a line of code.", _AROUND)
        line.is_marker = True
        return
    first, *rest = lines[extent(around[-1])]
    for each in (first, *rest):
        each.regions.add(SOLUTION if marker else IGNORE)
        each.stub = ""
    if marker and "NO PROMPT" not in marker[0].upper():
        first.stub = indent_of(first) + _with_dots(around[-1])


def _with_dots(statement: ast.stmt) -> str:
    match statement:
        case ast.Assign([ast.Name() | ast.Tuple() as target]) | ast.AnnAssign(target):
            return f"{ast.unparse(target).strip('()')} = ..."
        case ast.Return():
            return "return ..."
    return "..."


def _mark_cell(cell: list[Line]) -> None:
    """The markers that last to the end of a cell, and what its metadata says."""
    region = ""
    is_unmarked = not any(SOLUTION in line.regions for line in cell)
    for index, line in enumerate(cell):
        words = re.sub(r"[#\s]", "", line.text).upper()
        if (index == 0 and words == IGNORE) or (line.kind == "code" and words == "HIDDEN"):
            region, line.is_marker = HIDDEN if words == "HIDDEN" else IGNORE, True
        elif words == "HIDDEN" and line.text.isupper() and not is_kept_back(line):
            raise line.mistake("`# HIDDEN` stands by itself.", "Put it directly above `@cases`.")
        elif line.kind == "markdown" and not is_kept_back(line) and _IN_PROSE.match(line.text):
            if not any(each.text.strip() for each in cell[index + 1 :]) and len(words) < 16:
                raise line.mistake("No solution follows this in its cell.", _AROUND)
            region = SOLUTION
        if is_unmarked and (line.cell.is_solution or _SOLUTION_CELLS in line.regions):
            region = region or SOLUTION
        line.regions.update(filter(None, [region]))


def indent_of(line: Line) -> str:
    return line.text[: len(line.text) - len(line.text.lstrip())]

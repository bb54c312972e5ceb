"""Finds the parts that a person marks: solutions and rubrics that belong to no graded function."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field

from jaxcrimes.authoring.solution._functions import Function
from jaxcrimes.authoring.solution._lines import Line
from jaxcrimes.authoring.solution._markers import RUBRIC, SOLUTION, is_kept_back
from jaxcrimes.course import Written

# In brackets, or at the end of a heading. Prose has other points, as in "a grid of 100 points".
_POINTS = re.compile(
    r"(?i)(?:([(\[])|(?<!^)[,:\u2013\u2014-]) *(\d+(?:[.,]\d+)?) *(?:points?|pts?|marks?)\b\.?"
    r"(?(1)(?: total|[,;][^)\]]*)?[)\]]|[ *]*$)"
)
_LONGEST_TITLE, _LONGEST_NAME = 70, 24


@dataclass
class Question:
    """`answer` holds the lines of its solution and rubric. It goes with the function `after`."""

    title: str
    points: float
    after: str
    answer: list[Line] = field(default_factory=list)
    name: str = ""

    @property
    def written(self) -> Written:
        def text(lines: list[Line]) -> str:
            return textwrap.dedent(
                "\n".join(x.text.rstrip() for x in lines if not x.is_marker)
            ).strip()

        rubric = text([line for line in self.answer if RUBRIC in line.regions])
        model = text([line for line in self.answer if RUBRIC not in line.regions])
        parts = [rubric, model and f"Model answer:\n{model}"]
        return Written(self.name, self.title, self.points, "\n\n".join(filter(None, parts)))


def heading_on(line: Line) -> str:
    """Its words, less any points; or "" if students see no heading there."""
    is_heading = line.kind == "markdown" and re.match(r"#+ ", line.text) and not is_kept_back(line)
    return plain(_POINTS.sub("", line.text)) if is_heading else ""


def plain(markdown: str) -> str:
    return " ".join(markdown.replace("*", "").strip("#_ .:").split())


def slug(title: str) -> str:
    words = re.findall(r"[a-z\d]+", title.lower())
    short = textwrap.shorten(" ".join(words), _LONGEST_NAME, placeholder="")
    return short.lstrip("0123456789 ").replace(" ", "_")


def written_questions(
    lines: Sequence[Line], functions: Mapping[Line, Function], graded: Container[Line]
) -> list[Question]:
    """`functions` go by their first lines. `graded` holds every line that one of them needs."""
    questions: list[Question] = []
    title, after, current = "", next(iter(functions.values())).name, None
    cell, otter = None, None
    for line in lines:
        if line in functions:
            after, current = functions[line].name, None
        if heading := heading_on(line):
            title, current = heading, None
        if (
            line.kind == "markdown"
            and not is_kept_back(line)
            and (said := _POINTS.search(line.text))
        ):
            own = heading or plain(line.text[: said.start()])
            title = own if 0 < len(own) <= _LONGEST_TITLE else title
            current = Question(title, _number(said), after)
        if line.kind == "raw" and line.is_marker and "QUESTION" in line.text.upper():
            otter = _otters_points(line, lines)
        if not _is_an_answer(line) or line in graded:
            continue
        if line.cell is not cell:
            cell = line.cell
            if (points := otter or cell.points) and (not current or current.answer):
                current, otter = Question(title, points, after), None
        if current and 0 < current.points < math.inf:
            questions += [current] * (not current.answer)
            current.answer.append(line)
        elif line.kind != "code" and _has_words(line) and not _is_among_code(line, lines):
            advice = "Put a heading above its question, such as `## Stability (3 points)`."
            raise line.mistake("This is marked by hand, and has no points.", advice)
    _check_points(lines, functions, questions)
    for number, question in enumerate(questions, start=1):
        question.title = question.title or f"Question {number}"
        question.name = slug(question.title) or "question"
        if any(other.name == question.name for other in questions[: number - 1]):
            question.name += f"_{number}"
    return questions


def _check_points(
    lines: Sequence[Line], functions: Mapping[Line, Function], questions: Sequence[Question]
) -> None:
    """A heading that promises points must have that many below it."""
    worth = {line: function.points for line, function in functions.items()}
    worth |= {question.answer[0]: question.points for question in questions}
    headings = [(at, len(x.text.split()[0])) for at, x in enumerate(lines) if heading_on(x)]
    for start, level in headings:
        stop = next((at for at, other in headings if at > start and other <= level), None)
        total = math.fsum(worth.get(line, 0) for line in lines[start:stop])
        if not total and start == headings[0][0] and worth.keys().isdisjoint(lines[:start]):
            total = math.fsum(worth.values())  # It is the title of the whole file.
        said = _POINTS.search(lines[start].text)
        if said and not total:
            advice = (
                "To mark it by hand, put a model answer between `BEGIN SOLUTION` and "
                "`END SOLUTION`, or a rubric between `BEGIN MARK SCHEME` and `END MARK SCHEME`."
            )
            raise lines[start].mistake("Nothing below this heading earns its points.", advice)
        if said and not math.isclose(total, _number(said)):
            cause = f"This heading promises {_number(said):g} points, and its parts give {total:g}."
            raise lines[start].mistake(cause, "Make the two agree.")


def _number(points: re.Match[str]) -> float:
    return float(points[2].replace(",", "."))


def _is_an_answer(line: Line) -> bool:
    return line.kind != "raw" and not line.regions.isdisjoint((SOLUTION, RUBRIC))


def _has_words(line: Line) -> bool:
    return bool(line.text.strip()) and not line.is_marker


def _is_among_code(line: Line, lines: Sequence[Line]) -> bool:
    """Whether it is only a comment, between the same markers as some code."""
    at = lines.index(line)
    for side in (lines[at:], lines[at::-1]):
        first = next(
            (x for x in side if x.is_marker or x.python or SOLUTION not in x.regions), line
        )
        if first.python and SOLUTION in first.regions and not first.is_marker:
            return True
    return False


def _otters_points(begin: Line, lines: Sequence[Line]) -> float | None:
    settings = "\n".join(line.text for line in lines if line.cell is begin.cell)
    points = re.search(r"(?m)^points: *(\d+(\.\d+)?)", settings)
    return (
        float(points[1] if points else 1) if re.search(r"(?mi)^manual: *true", settings) else None
    )

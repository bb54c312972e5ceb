"""Which of a student's files answers a kata."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from jaxcrimes.classroom.intake import _names
from jaxcrimes.classroom.intake._unpacking import HandIn
from jaxcrimes.course import Kata
from jaxcrimes.course.code import Code
from jaxcrimes.course.syntax import changed_later, defines, essence, imports_from

_MOST_NAMED = 5


@dataclass(frozen=True)
class Answer:
    """With no `code`, `unreadable` says why if the answer may be in a file that was refused."""

    path: str
    code: Code | None = None
    unreadable: str = ""
    ambiguity: str = ""

    def source(self, kata: Kata) -> str | None:
        return self.code.source(kata.function) if self.code else None

    def doubt_about_failing(self, kata: Kata) -> str:
        """In one file for several katas, one kata's constant can replace another's."""
        names = changed_later(self.code.source(kata.function), kata.function) if self.code else []
        if not names:
            return ""
        listed = ", ".join(f"`{name}`" for name in names[:_MOST_NAMED])
        return f"{self.path} changes {listed} below `{kata.function}`, which may be why it fails."


def find_answer(kata: Kata, hand_in: HandIn, course: Sequence[Kata]) -> Answer:
    sources = {code: code.source(kata.function) for code in hand_in.code}
    has_own_file = any(
        _names.is_named_for(kata, code.name) and defines(source, kata.function)
        for code, source in sources.items()
    )
    # Another kata's file may use the function's name for something of its own.
    others = [other for other in course if other.file_name != kata.file_name]
    claimants = [k for k in others if has_own_file or defines(k.starter, kata.function)]
    sources = {
        code: source
        for code, source in sources.items()
        if _names.is_named_for(kata, code.name)
        or not any(_names.is_named_for(other, code.name) for other in claimants)
    }
    if candidates := _candidates(kata, sources, course, has_own_file):
        return _choose(kata, {code: sources[code] for code in candidates})
    return _absent(kata, hand_in, course)


def problems_of(hand_in: HandIn, answers: Sequence[Answer]) -> list[str]:
    """What is wrong with the submission as a whole."""
    if hand_in.problems or any(answer.code for answer in answers):
        return list(hand_in.problems.values())
    if not (files := [*(code.path for code in hand_in.code), *hand_in.others]):
        return ["Nothing was handed in."]
    rest = " or the rest" * (len(files) > _MOST_NAMED)
    return [f"No answer was found in {', '.join(files[:_MOST_NAMED])}{rest}."]


def _candidates(
    kata: Kata, sources: dict[Code, str], course: Sequence[Kata], has_own_file: bool
) -> list[Code]:
    named = [code for code in sources if _names.is_named_for(kata, code.name)]
    defining = [code for code, source in sources.items() if defines(source, kata.function)]
    importing = [
        code
        for code in named
        if not has_own_file
        and kata.function in sources[code]
        and any(_imports(sources[code], other) for other in defining)
    ]
    if defining:
        return defining + importing
    # These will fail to load, with a message that is more use than "missing".
    nested = [code for code in sources if defines(sources[code], kata.function, nested=True)]
    return nested or [
        code for code in named if not any(defines(sources[code], k.function) for k in course)
    ]


def _imports(source: str, other: Code) -> bool:
    return imports_from(source, _names.stem(_names.original(other.name)))


def _choose(kata: Kata, sources: dict[Code, str]) -> Answer:
    if len(sources) == 1:
        (only,) = sources
        return Answer(only.path, only)
    essences = {code: essence(source, kata.function) for code, source in sources.items()}
    starter = essence(kata.starter, kata.function)
    worked_on = [code for code in sources if essences[code] != starter] or list(sources)
    chosen, *others = sorted(worked_on, key=lambda code: _rank(kata, code))
    rivals = [
        code.path
        for code in others
        if essences[code] != essences[chosen] and not _imports(sources[chosen], code)
    ]
    if not rivals:
        return Answer(chosen.path, chosen)
    more = f" and {len(rivals) - _MOST_NAMED} more" if len(rivals) > _MOST_NAMED else ""
    ambiguity = (
        f"Which file is the answer is ambiguous: {chosen.path} was graded, but there is a "
        f"different `{kata.function}` in {', '.join(rivals[:_MOST_NAMED])}{more}."
    )
    return Answer(chosen.path, chosen, ambiguity=ambiguity)


def _rank(kata: Kata, code: Code) -> tuple[bool, bool, int, int, bool, str]:
    """The smallest wins: the kata's own name, the latest copy, the least buried, a script."""
    return (
        not _names.is_named_for(kata, code.name),
        _names.stem(_names.original(code.name)).casefold() != _names.stem(kata.file_name),
        -_names.copy_number(code.path),
        code.path.count("/"),
        code.is_notebook,
        code.path,
    )


def _absent(kata: Kata, hand_in: HandIn, course: Sequence[Kata]) -> Answer:
    def owners(path: str) -> list[Kata]:
        return [other for other in course if _names.is_named_for(other, path.rpartition("/")[2])]

    suspects = [path for path in hand_in.problems if kata in owners(path)]
    suspects = suspects or [path for path in hand_in.problems if not owners(path)]
    if not suspects:
        return Answer(kata.file_name)
    causes = " ".join(hand_in.problems[path] for path in suspects[:_MOST_NAMED])
    return Answer(suspects[0] or kata.file_name, unreadable=causes)

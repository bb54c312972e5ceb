"""Grades a problem's own files once, and finds each mistake's place in the solution file."""

from __future__ import annotations

import re
from collections.abc import Iterator

from jaxcrimes.authoring._check import check_pack
from jaxcrimes.authoring._layout import Mistake
from jaxcrimes.authoring.solution._adding import Added
from jaxcrimes.authoring.solution._solution import Solution
from jaxcrimes.course import MODEL_ANSWER

_FOR_STUDENTS = re.compile(r"Seed 0: .*no fault of the answer: | Its author should look at .*")
_PLACE = re.compile(rf",? on line (\d+)( of {MODEL_ANSWER}|(?=:))|(?<= )Line (\d+)")
_ADVICE = {
    "traces under": "To keep a whole number from being traced, give it as `Static(size)`.",
    "one shape and dtype": "Let shapes, and any `Static`, depend on `size` alone.",
}


def mistakes_in(added: Added, timeout: float) -> Iterator[str]:
    for step in check_pack(added.course, added.katas, [0], timeout):
        # A model answer that fails makes the oracle fail too, and its own verdict says more.
        own = [mistake for mistake in step.mistakes if mistake.file.name == "fixed.py"]
        for mistake in own or step.mistakes:
            if step.kata and mistake.file.name in ("fixed.py", "spec.py"):
                yield _located(mistake, added.solution, step.kata.function)
            else:
                yield f"{mistake.file}: {mistake.message}"


def _located(mistake: Mistake, solution: Solution, name: str) -> str:
    line, function = next(pair for pair in solution.functions.items() if pair[1].name == name)
    message = _FOR_STUDENTS.sub("", mistake.message)
    if where := _PLACE.search(message):
        lines = solution.code_for(function) if where[2] else solution.model_answer
        line = lines[min(int(where[1] or where[3]), len(lines)) - 1]
        message = message.replace(where[0], "This line" if where[3] else "", 1)
    elif mistake.file.name == "spec.py":
        line = solution.lines[next(iter(function.groups.values())).lineno - 1]
    advice = [text for sign, text in _ADVICE.items() if sign in message]
    return " ".join([f"{line.place}: `{name}`: {message}", *advice])

"""What a student can do about an answer that did not pass, with only their own handout."""

from __future__ import annotations

import shlex
from dataclasses import dataclass

from jaxcrimes.classroom._results import Item, is_built_in
from jaxcrimes.classroom.intake import original_name
from jaxcrimes.course import Course
from jaxcrimes.grading import DEFAULT_TIMEOUT
from jaxcrimes.render import printable


@dataclass(frozen=True)
class Step:
    """A sentence, and the command that it leads up to, if any."""

    text: str
    command: str = ""


def handout_name(course: Course, given: str | None) -> str:
    """What students put after `--course`. The pack's own folder is the instructor's business."""
    return "" if is_built_in(course) else given or "handout"


def next_steps(item: Item, handout: str, timeout: float = DEFAULT_TIMEOUT) -> list[Step]:
    """`handout` is the name of the students' copy of the pack, and "" for the built-in one."""
    kata, verdict = item.kata, item.verdict

    def typed(*words: str) -> str:
        return shlex.join(["jaxcrimes", *words, *["--course", handout] * bool(handout)])

    if item.status == "passed":
        return []
    if verdict is None or (item.failure and not item.lacks_something):
        return [Step("Nothing is wrong on your side. Ask your instructor when it will be graded.")]
    starter = Step(
        "This shows the task, and gives you a file to start from:", typed("kata", kata.id)
    )
    if verdict.seed is None and not verdict.doubt:
        text = (
            f"Hand in a `.py` file or a notebook that defines `{kata.function}` at its top level. "
            "If you did, save it afresh, check that it opens, and hand it in again."
        )
        return [Step(text), starter]
    name = printable(original_name(item.file.rpartition("/")[2]))
    flags = ["--seed", str(verdict.seed)] * (verdict.seed is not None)
    flags += ["--timeout", f"{timeout:g}"] * (timeout != DEFAULT_TIMEOUT)
    grade = typed("grade", f"./{name}" if name.startswith("-") else name, *flags)
    if item.failure:
        text = "Do without what it lacked, or ask your instructor to provide it. To check:"
        return [Step(text, grade)]
    inputs = "the handout's inputs" if handout else "the same inputs"
    steps = [Step(f"Mend what is shown above, and check your file on {inputs}:", grade)]
    if verdict.status != "failed":
        return steps
    if handout and not verdict.findings:
        text = (
            "If it passes there, it fails on a case or a check that the handout lacks. Read the "
            "task again, and try the edges of what it allows:"
        )
        steps.append(Step(text, typed("kata", kata.id)))
    if verdict.findings:
        explain = f"jaxcrimes explain {shlex.quote(verdict.findings[0].crime)}"
        return [*steps, Step("To learn why this goes wrong, and how it is put right:", explain)]
    return steps

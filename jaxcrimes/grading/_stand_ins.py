"""Judges a function with the model's earlier ones where a student's are wrong."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from jaxcrimes.course import MODEL_ANSWER, Kata, read_source
from jaxcrimes.course.syntax import names_needed, statements_needed
from jaxcrimes.grading._submission import Submission
from jaxcrimes.records import Doubt, Verdict


@dataclass
class Sitting:
    """Remembers the gradings of one student's files. With `as_written`, nothing is replaced."""

    as_written: bool = False
    _verdicts: dict[tuple[Submission, int], Verdict] = field(default_factory=dict)

    def verdict(
        self, submission: Submission, seed: int, grade: Callable[[Submission, int], Verdict]
    ) -> Verdict:
        def once(each: Submission) -> Verdict:
            verdict = self._verdicts.get((each, seed)) or grade(each, seed)
            if verdict.has_score:
                self._verdicts[each, seed] = verdict
            return verdict

        def is_wrong(kata: Kata) -> bool:
            return not self.verdict(replace(submission, kata=kata), seed, grade).passed

        own = once(submission)
        return own if self.as_written else _with_stand_ins(submission, own, is_wrong, once)


def _with_stand_ins(
    submission: Submission,
    verdict: Verdict,
    is_wrong: Callable[[Kata], bool],
    grade: Callable[[Submission], Verdict],
) -> Verdict:
    """`verdict` is that of the submission as it stands, and the result never scores less."""
    kata = submission.kata
    is_ungraded = verdict.doubt and verdict.doubt.kind != "machine"
    if verdict.passed or verdict.untouched or is_ungraded or not kata.earlier:
        return verdict
    used = names_needed(submission.source or "", kata.function)
    if not (wrong := [part for part in kata.earlier if part.function in used and is_wrong(part)]):
        return verdict
    names = " and ".join(f"`{part.function}`" for part in wrong)
    cause = f"`{kata.function}` uses your {names}, which {'do' if wrong[1:] else 'does'} not pass"
    if not all((part.folder / MODEL_ANSWER).exists() for part in wrong):
        return _noting(
            verdict,
            f"{cause}, and that alone may be why it fails here. When the class is graded, "
            f"`{kata.function}` is also tried with the model's {names}, so a mistake costs once.",
        )
    second = grade(replace(submission, stand_ins=_model_code(wrong)))
    if not second.has_score:
        reason = f"{cause}, and it could not be graded with the model's {names}."
        kind = second.doubt.kind if second.doubt else "machine"
        return replace(verdict, doubt=Doubt(kind, reason))
    if second.score < verdict.score or (second.untouched and verdict.has_score):
        return verdict
    return _noting(
        _outcome_only(second, verdict, names), f"{cause}, so it was judged with the model's."
    )


def _model_code(katas: Sequence[Kata]) -> tuple[tuple[str, str], ...]:
    """Only what each function needs: no comment, no case, and no later solution."""

    def code(kata: Kata) -> str:
        statements = ast.parse(read_source(kata.folder / MODEL_ANSWER)).body
        return ast.unparse(ast.Module(statements_needed(statements, [kata.function]), []))

    return tuple((kata.function, code(kata)) for kata in katas)


def _outcome_only(second: Verdict, first: Verdict, names: str) -> Verdict:
    """An answer that can see the model's code can put it in any text or number that it gives out.

    So only what passed and what failed is kept, and all else comes from the `first` verdict.
    """
    outcome = replace(first, status=second.status, score=second.score, groups=second.groups)
    before, now = first.failed_check, second.failed_check
    if before and now and (before.key, first.status) == (now.key, second.status):
        return outcome
    message = (
        f"It fails this check with the model's {names} too. The details could give the model away: "
        f"to see them, correct your {names} and grade it again."
    )
    checks = tuple(
        replace(check, message=message * (check is now), excerpt=None) for check in second.checks
    )
    doubt = second.doubt and Doubt("machine", "It reached the limit on time or on memory.", True)
    return replace(outcome, checks=checks, findings=(), doubt=doubt)


def _noting(verdict: Verdict, note: str) -> Verdict:
    return replace(verdict, notes=(note, *verdict.notes))

"""Lets a learner look inside an answer: its trace, and the input on which it fails."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from jaxcrimes.errors import UsageError, UserError
from jaxcrimes.grading._advice import advised
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._grader import Grader
from jaxcrimes.grading._grading import Grading
from jaxcrimes.grading._messages import PackedTree, Traced, TraceRequest, ask
from jaxcrimes.grading._process_failures import explain_death
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading.checks import devices_for
from jaxcrimes.processes import ChildDied, JobFailed
from jaxcrimes.records import Verdict
from jaxcrimes.trace_records import Trace

# One of the sizes of the check `graph`: an unrolled loop stands out, and is still quick to trace.
_SIZE_THAT_SHOWS_LOOPS = 32
_LARGEST_TRACED = 64
# The trace stops itself and shows how far it got. The process is ended only if that fails.
_GRACE = 1.5


@dataclass(frozen=True)
class FailingCall:
    """A verdict, and arguments that show its failure; or an ordinary sample, if none does."""

    verdict: Verdict
    parameters: tuple[str, ...]
    arguments: PackedTree
    is_hidden: bool
    devices: int


def trace_answer(
    grader: Grader, submission: Submission, words: Sequence[str], seconds: float
) -> Trace:
    """On the kata's own shapes, unless `words` give arguments."""
    rules = submission.kata.rules
    with _grading(grader, submission, 0) as grading:
        signatures = grading.samples().signatures
        sizes = [rules.sizes[0], *(size for size in rules.sizes[1:] if size <= _LARGEST_TRACED)]
        if rules.fixed_graph and str(_SIZE_THAT_SHOWS_LOOPS) in signatures:
            sizes.insert(0, _SIZE_THAT_SHOWS_LOOPS)
        shapes = tuple(signatures[str(size)] for size in sizes)
        request = TraceRequest(grading.answer(), shapes, tuple(words), rules.assertions, seconds)
        try:
            reply = ask(grading.worker, "tracing:trace", request, Traced, _GRACE * seconds)
        except ChildDied as death:
            problem = explain_death(death, _GRACE * seconds, ["load"])
            line = f"It was on line {problem.excerpt.line}." if problem.excerpt else ""
            raise UserError(problem.message, line) from None
        except (JobFailed, ValueError) as error:
            cause = f"The process that ran your code broke down ({error})."
            raise UserError(cause, "Look for code that alters Python or JAX itself.") from None
    if reply.trace is None:
        raise UsageError(reply.refusal, reply.advice) if reply.advice else UserError(reply.refusal)
    findings = tuple(advised(finding, submission.kata) for finding in reply.trace.findings)
    return replace(reply.trace, findings=findings)


def failing_call(grader: Grader, submission: Submission, seed: int) -> FailingCall:
    """The judge tries short inputs first, and says nothing of a hidden case but that it failed."""
    with _grading(grader, submission, seed) as grading:
        if any(check.stands_alone for check in grading.checks):
            raise UserError(
                f"Kata {submission.kata.id} has no input to debug: the grader simulates its call.",
                "Put `print(...)` in your function. A verdict shows what it printed.",
            )
        verdict, problem = grading.run(), grading.problem
    # A new one, since the answer's program may have ended the judge.
    with _grading(grader, submission, seed) as grading:
        samples = grading.samples(problem.size if problem else None)
    # All that is known of a process that died is what it was doing, which names the case.
    named = (case for case in samples.cases if problem and case.name in problem.message)
    sample = next(named, samples.cases[0]).arguments
    arguments = (problem and (problem.arguments or problem.example)) or sample
    is_hidden = bool(problem and problem.is_hidden)
    return FailingCall(
        verdict, samples.parameters, arguments, is_hidden, devices_for(grading.checks)
    )


@contextlib.contextmanager
def _grading(grader: Grader, submission: Submission, seed: int) -> Iterator[Grading]:
    if submission.source is None:
        raise UserError(submission.unreadable or f"{submission.file} does not exist.")
    try:
        with grader.grading(submission, seed) as grading:
            yield grading
    except Doubted as doubted:
        raise UserError(doubted.doubt.reason) from None

"""Records a kata's spec, so that a handout can be graded without it."""

from __future__ import annotations

from dataclasses import replace

from jaxcrimes.course import RECORDED_SEED, Kata
from jaxcrimes.errors import UserError
from jaxcrimes.grading._doubts import Doubted
from jaxcrimes.grading._grader import Grader
from jaxcrimes.grading._messages import Recorded
from jaxcrimes.grading._submission import Submission
from jaxcrimes.grading.checks import checks_for
from jaxcrimes.processes import ChildDied, JobFailed
from jaxcrimes.records import Cost


def record_spec(grader: Grader, kata: Kata) -> tuple[Recorded, Cost | None]:
    """With the model answer's cost. UserError if the spec fails."""
    try:
        source = (kata.rules.random and kata.solution) or kata.starter
        with grader.grading(Submission(kata, kata.file_name, source), RECORDED_SEED) as grading:
            recorded = grading.record()
        cost = grader.model_cost(kata)
    except Doubted as doubted:
        reason = doubted.doubt.reason
    except (ChildDied, JobFailed) as error:
        reason = f"Running its spec.py broke down ({error})."
    else:
        # The name of any other function could hint at how the oracle works.
        names = set(recorded.recording.functions)
        needed = sorted(n for n in names if checks_for(kata, names - {n}) != grading.checks)
        recording = replace(recorded.recording, functions=tuple(needed))
        return replace(recorded, recording=recording), cost
    advice = kata.install_advice or "Run `jaxcrimes author check`, and correct what it finds."
    raise UserError(f"The results of kata {kata.id} could not be recorded. {reason}", advice)

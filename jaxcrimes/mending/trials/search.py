"""Tries one edit after another on a failing call, until it gives the right result."""

from __future__ import annotations

import ast
import contextlib
import re
import time
from dataclasses import dataclass

from jaxcrimes.evidence.errors.failure import Demand, Failure
from jaxcrimes.mending.drafts import Draft, Kind, Proposal
from jaxcrimes.mending.proposals import proposals_for
from jaxcrimes.mending.trials import values
from jaxcrimes.mending.trials.failing_call import EditedCall, FailingCall, Outcome
from jaxcrimes.mending.trials.guard import Abandoned
from jaxcrimes.mending.trials.installing import Names
from jaxcrimes.source import Span, enclosing_nodes

_MOST_STEPS = 12
# A nearby input may make a loop endless. It gets this long, beyond what the call's own took.
_SECONDS_FOR_NEARBY = 0.3


@dataclass
class Oracle:
    """What the call gives without `jit`, after the edits without which it would not run at all."""

    draft: Draft
    own: Outcome
    nearby: list[tuple[Names, Outcome]] | None = None


@dataclass(frozen=True)
class Success:
    draft: Draft
    checked: str
    outcome: Outcome


class Search:
    """The edits for one failure.

    Attributes:
        found: One draft that works, several that mean different things, or none.
        refuted: The proposals that are known not to work.
        untried: Those that the call could not put to the test, and a new run of the program can.
    """

    def __init__(self, failure: Failure, rule: str, seconds: float) -> None:
        self.found: list[Success] = []
        self.refuted: list[Proposal] = []
        self.untried = proposals_for(failure, rule)
        self._met: set[str] = set()
        # A branch or a loop may get a proposal only once what is inside it has been mended.
        if not (self.untried or failure.demand in (Demand.TRUTH, Demand.INDEX)):
            return
        with contextlib.suppress(Abandoned):
            self._call = FailingCall(failure, self.untried, time.monotonic() + seconds)
            with self._call.edited(Draft()) as call:
                again = call.run().failure
            # If it fails in another way, it depended on something that is gone, such as a `with`.
            if again and (again.span, type(again.error)) == (failure.span, type(failure.error)):
                self.found = self._mend(Draft(), None, None)

    def _mend(self, draft: Draft, oracle: Oracle | None, earlier: Outcome | None) -> list[Success]:
        """First mend what fails even without `jit`, which gives the oracle; then the rest."""
        if oracle is None:
            with self._call.edited(draft, is_eager=True) as call:
                outcome = call.run()
                proposals = [p for p in _proposals(outcome) if p.kind is not Kind.REWRITE]
            if outcome.result is not None:
                oracle = Oracle(draft, outcome)
        if oracle:
            with self._call.edited(draft) as call:
                outcome = call.run()
                proposals = _proposals(outcome)
            if outcome.result is not None:
                self.untried = []
                return self._judged(draft, oracle, outcome)
        if outcome.failure is None or len(draft.proposals) == _MOST_STEPS:
            return []
        if earlier and (is_same := _is_same_error(earlier, outcome, draft)) | (not proposals):
            last = draft.proposals[-1]
            self.refuted += [last] * _has_changed_line(last, outcome.failure.span)
            self.untried *= is_same
            return []
        found: list[Success] = []
        for proposal in proposals:
            is_second_guess = proposal.kind is Kind.GUESS and draft.has(Kind.GUESS)
            if is_second_guess or proposal.after in self._met:
                continue
            self._met.add(proposal.after)
            for new in self._mend(draft.with_(proposal), oracle, outcome):
                found += [new] * (not any(_agree(new.outcome, old.outcome) for old in found))
            if found and proposal.kind is not Kind.GUESS:
                break
        return found

    def _judged(self, draft: Draft, oracle: Oracle, outcome: Outcome) -> list[Success]:
        is_right = _agree(outcome, oracle.own) and not outcome.leaks
        if draft.has(Kind.REWRITE):
            # A branch or a loop that is traced has its effects once, whichever way it goes.
            is_right &= not outcome.stored and _shape_of(outcome) == _shape_of(oracle.own)
        count = self._count_agreeing(draft, oracle) if is_right and draft.proposals else None
        if count is None:
            self.refuted += draft.proposals[len(oracle.draft.proposals) :][:1]
            return []
        checked = "The call that failed now goes through"
        if not oracle.draft.proposals:
            checked += ", and gives what your code gives without `jit`"
        elif draft is not oracle.draft:
            checked += ", and gives the same with `jit` as without"
        checked += f", on its own inputs and on {count} nearby ones" if count > 1 else ""
        return [Success(draft, f"{checked}.", outcome)]

    def _count_agreeing(self, draft: Draft, oracle: Oracle) -> int | None:
        """How many nearby inputs were tried, or None if one of them gave another result."""
        if draft is oracle.draft:
            return 0
        if oracle.nearby is None:
            with self._call.edited(oracle.draft, is_eager=True) as call:
                oracle.nearby = self._other_inputs(call, oracle)
        with self._call.edited(draft) as call:
            pairs = oracle.nearby if call.takes_inputs else []
            is_right = all(_agree(call.run(inputs), wanted) for inputs, wanted in pairs)
        return len(pairs) if is_right else None

    def _other_inputs(self, call: EditedCall, oracle: Oracle) -> list[tuple[Names, Outcome]]:
        found, reached = [], set(oracle.own.lines)
        for steps in (values.NEAR, values.FAR) if call.takes_inputs else ():
            for inputs in values.varied(call.inputs, steps):
                if steps is values.FAR and not _has_other_branches(reached):
                    break
                outcome = self._nearby(call, inputs, oracle)
                if outcome and (steps is values.NEAR or outcome.lines - reached):
                    found.append((inputs, outcome))
                    reached |= outcome.lines
        return found

    def _nearby(self, call: EditedCall, inputs: Names, oracle: Oracle) -> Outcome | None:
        """None for an input that the code was not written for."""
        try:
            outcome = call.run(inputs, _SECONDS_FOR_NEARBY + oracle.own.seconds)
        except Abandoned:
            if time.monotonic() > self._call.deadline:
                raise
            return None
        return outcome if outcome.result is not None and values.is_finite(outcome.result) else None


def _has_other_branches(reached: set[tuple[str, int]]) -> bool:
    """Whether an `if` has been run, and one of its sides has not."""
    for file, line in reached:
        for node in enclosing_nodes(Span(file, line, line))[:1]:
            sides = [node.body, node.orelse] if isinstance(node, ast.If) else []
            if any((file, side[0].lineno) not in reached for side in sides if side):
                return True
    return False


def _proposals(outcome: Outcome) -> list[Proposal]:
    """Ask while the draft is installed, since they are edits of its text."""
    return proposals_for(outcome.failure, outcome.rule) if outcome.failure else []


def _is_same_error(earlier: Outcome, later: Outcome, draft: Draft) -> bool:
    assert earlier.failure and later.failure
    place = draft.moved(earlier.failure.span.file, earlier.place, since=len(draft.proposals) - 1)
    is_same_kind = (earlier.rule, earlier.failure.called) == (later.rule, later.failure.called)
    # A refusal of a tracer tells how it was made, which an edit that is no help can change.
    is_refusal = later.failure.demand and draft.proposals[-1].advice != "static_arg"
    is_same_text = bool(is_refusal) or earlier.failure.text == later.failure.text
    return place == later.place and is_same_kind and is_same_text


def _has_changed_line(proposal: Proposal, span: Span) -> bool:
    starts = (proposal.moved(change.start) for change in proposal.changes)
    lines = (proposal.after.count("\n", 0, start) + 1 for start in starts)
    return proposal.file == span.file and span.line in lines


def _agree(one: Outcome, other: Outcome) -> bool:
    return None not in (one.result, other.result) and values.agree(one.result, other.result)  # type: ignore[arg-type]


def _shape_of(outcome: Outcome) -> list[str]:
    """What it printed, without the numbers, whose last digits `jit` may change."""
    return sorted(re.sub(r"[-+.\de ]+", "", outcome.printed).split())

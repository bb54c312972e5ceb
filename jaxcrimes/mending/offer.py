"""Adds the edits that mend an exception to its diagnosis."""

from __future__ import annotations

import dataclasses
import math
import os
import re
from typing import TYPE_CHECKING

from jaxcrimes.diagnosis import Investigation
from jaxcrimes.mending.katas import is_kata
from jaxcrimes.mending.patches import short_diff
from jaxcrimes.records import Diagnosis, Finding, TriedEdit

if TYPE_CHECKING:
    from jaxcrimes.mending.trials.search import Search

_SECONDS = "JAXCRIMES_EDIT_SECONDS"


def with_edits(investigation: Investigation) -> Diagnosis:
    """The diagnosis of an investigation that has ended."""
    try:
        seconds = float(os.environ.get(_SECONDS) or 10)
    except ValueError:
        seconds = math.nan
    if math.isnan(seconds):
        investigation.note_fault("trying an edit", ValueError(f"{_SECONDS} must be a number"))
    return search_for(investigation, seconds if seconds > 0 else 0)[0]


def search_for(investigation: Investigation, seconds: float) -> tuple[Diagnosis, Search | None]:
    failure, diagnosis = investigation.failure, investigation.diagnosis
    # The other processes of a job would not take part in the call.
    if not (failure and seconds) or diagnosis.process is not None:
        return diagnosis, None
    loud = next((each for each in diagnosis.findings if each.exception), None)
    if not (loud or diagnosis.unexplained or isinstance(failure.error, ImportError)):
        return diagnosis, None
    try:
        from jaxcrimes.mending.trials.search import Search

        if any(map(is_kata, {span.file for _, span in failure.frames})):
            return diagnosis, None
        search = Search(failure, loud.rule if loud else "", seconds)
    except KeyboardInterrupt:
        return diagnosis, None
    except Exception as fault:  # It must never take the place of the diagnosis.
        investigation.note_fault("trying an edit", fault)
        return investigation.diagnosis, None
    edits = tuple(
        TriedEdit(short_diff(each.draft), " ".join(each.draft.meanings), each.checked)
        for each in search.found
    )
    findings = (_revised(f, search, edits) if f is loud else f for f in diagnosis.findings)
    return dataclasses.replace(diagnosis, findings=tuple(findings), edits=edits), search


def _revised(finding: Finding, search: Search, edits: tuple[TriedEdit, ...]) -> Finding:
    """Without the sentences whose edit was seen to fail, if there is anything else to say."""
    working = {each.advice for found in search.found for each in found.draft.proposals} - {""}
    failing = {each.advice for each in search.refuted} - working - {""}
    kept = [
        sentence
        for sentence in re.split(r"(?<=\.) (?=[A-Z`])", finding.fix)
        if any(word in sentence for word in working) or not any(w in sentence for w in failing)
    ]
    fix = re.sub(r"^Otherwise,? (.)", lambda first: first[1].upper(), " ".join(kept))
    fix = fix or " Or: ".join(each.meaning for each in edits) or finding.fix
    return dataclasses.replace(finding, fix=fix, edit=edits[0].diff if len(edits) == 1 else None)

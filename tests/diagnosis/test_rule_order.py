"""When several rules fit a failed call, the evidence decides, and not the order of the rules."""

import re
from pathlib import Path

import pytest

from jaxcrimes.diagnosis import load_rules
from jaxcrimes.evidence.errors.failure import Failure

LOUD = {rule.id for rule in load_rules()[0] if rule.listens_to is Failure}
CASES = {
    path: labelled
    for path in sorted((Path(__file__).parent / "cases").glob("*/*.py"))
    if (labelled := LOUD.intersection(re.findall(r"# ! ([\w-]+)", path.read_text())))
}


@pytest.mark.parametrize("path", CASES, ids=lambda path: f"{path.parent.name}/{path.stem}")
@pytest.mark.thorough
def test_the_same_rule_reports_with_the_rules_in_reverse_order(path, run_source):
    """test_cases.py has the usual order, so no two rules that fit have the same evidence."""
    report = run_source(path.read_text(), "run_with_rules_reversed")
    assert {found["rule"] for found in report["findings"] if found["exception"]} == CASES[path]

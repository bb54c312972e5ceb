"""When several rules fit a failed call, the evidence decides, and not the order of the rules."""

import pytest
from test_cases import CASES, LABEL, case_id, check, labels

from jaxcrimes.diagnosis import load_rules
from jaxcrimes.evidence.errors.failure import Failure

LOUD = {rule.id for rule in load_rules()[0] if rule.listens_to is Failure}
FAILING = [path for path in CASES if LOUD & {kind for _, kind, _ in labels(path.read_text())}]


@pytest.mark.parametrize("path", FAILING, ids=case_id)
@pytest.mark.thorough
def test_the_rules_in_reverse_order_give_the_same_finding(path, run_source):
    """The usual order is tested too, so no two rules that fit can have the same evidence."""
    source = path.read_text()
    check(run_source(LABEL.sub("", source), "run_with_rules_reversed"), source)

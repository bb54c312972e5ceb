"""Programs modelled on mistakes that JAX users reported. Their labels are model-labelled."""

import json
from pathlib import Path

import pytest

FIELD = Path(__file__).parent / "field"
CASES = json.loads((FIELD / "expected.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_a_program_behaves_as_it_does_alone_and_gets_the_right_finding(case, run_deep):
    report = run_deep(FIELD / case["file"])
    assert report["exception"] == case["exception"]
    assert len(report["findings"]) == (case["group"] != "innocent"), report["output"]
    for finding in report["findings"]:
        assert finding["crime"] in case["crimes"]
        assert finding["line"] in case["lines"]
        if case["origin_line"]:
            assert case["origin_line"] in [origin["line"] for origin in finding["origins"][:5]]

"""Programs modelled on mistakes that JAX users reported. Their labels are model-labelled."""

import json
from pathlib import Path

import pytest
from renaming import renamed
from support import sampled

FIELD = Path(__file__).parent / "field"
CASES = json.loads((FIELD / "expected.json").read_text())


@pytest.mark.parametrize("case", sampled(CASES, lambda case: case["file"]))
def test_a_program_behaves_as_it_does_alone_and_gets_the_right_finding(case, run_source):
    source = (FIELD / case["file"]).read_text()
    report = run_source(source)
    assert report["exception"] == case["exception"]
    assert len(report["findings"]) == (case["group"] != "innocent"), report["output"]
    for finding in report["findings"]:
        assert finding["crime"] in case["crimes"]
        assert finding["line"] in case["lines"]
        if case["origin_line"]:
            assert case["origin_line"] in [origin["line"] for origin in finding["origins"][:5]]
    assert verdicts(run_source(renamed(source))) == verdicts(report), renamed(source)


def verdicts(report):
    found = [(f["rule"], f["line"], [o["line"] for o in f["origins"]]) for f in report["findings"]]
    return report["exception"], found

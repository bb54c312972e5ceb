"""Correct programs in the styles of well-known examples."""

from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent / "examples"


@pytest.mark.thorough
@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.py")), ids=lambda path: path.stem)
def test_a_correct_program_gets_no_finding(path, run_deep):
    report = run_deep(path)
    assert (report["exception"], report["findings"]) == (None, []), report["output"][-2500:]

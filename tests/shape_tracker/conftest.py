import contextlib
import inspect
import io

import pytest

from jaxcrimes.shape_tracker import JaxShapeTracker


@pytest.fixture
def marked(request):
    """The number of the line in the running test that ends with `# <mark>`, or None."""
    lines, first = inspect.getsourcelines(request.function)

    def line_of(mark):
        found = (n for n, text in enumerate(lines, first) if text.rstrip().endswith(f"# {mark}"))
        return next(found, None)

    return line_of


@pytest.fixture
def explained(marked):
    """Expect the block to fail on its `# fails` line, with its `# origin` line blamed first."""

    @contextlib.contextmanager
    def expect(*phrases, suggests=None, rule=None):
        report = io.StringIO()
        tracker = JaxShapeTracker(file=report)
        with pytest.raises(Exception) as raised, tracker:
            yield tracker
        print(report.getvalue())
        failure = tracker.failure
        assert failure is not None, f"{raised.value!r} was not explained"
        assert "Note:" not in report.getvalue()
        assert failure.line == marked("fails")
        assert failure.rule == rule if rule else failure.rule
        for phrase in phrases:
            assert phrase in failure.message
        lines = [origin.line for origin in failure.origins]
        assert len(lines) == len(set(lines))
        if marked("origin"):
            assert lines[:1] == [marked("origin")]
        if marked("involved"):
            assert marked("involved") in lines[:3]
        if suggests is None:
            assert failure.suggestion is None
        else:
            assert suggests in (failure.suggestion or "")

    return expect

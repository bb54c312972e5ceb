"""Whole programs, each with one mistake, explained with and without a tracker."""

import runpy
from pathlib import Path

import jax
import pytest

from jaxcrimes.shape_tracker import JaxShapeTracker, explain_shape_error

PROGRAMS = sorted(Path(__file__).with_name("programs").glob("*.py"))
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)


def lines_marked(program, mark):
    lines = enumerate(program.read_text().splitlines(), 1)
    return [number for number, text in lines if text.endswith(f"# {mark}")]


@pytest.fixture(params=["quiet_remove_frames", "remove_frames", "tracebackhide", "off"])
def filtering(request):
    before = jax.config.jax_traceback_filtering
    jax.config.update("jax_traceback_filtering", request.param)
    yield
    jax.config.update("jax_traceback_filtering", before)


@each_program
def test_tracked(program, filtering):
    with pytest.raises((TypeError, ValueError)), JaxShapeTracker(quiet=True) as tracker:
        runpy.run_path(str(program))
    failure = tracker.failure
    assert (failure.file, [failure.line]) == (str(program), lines_marked(program, "fails"))
    if origin := lines_marked(program, "origin"):
        assert [failure.origins[0].line] == origin


@each_program
def test_from_the_traceback_alone(program, filtering):
    with pytest.raises((TypeError, ValueError)) as raised:
        runpy.run_path(str(program))
    failure = explain_shape_error(raised.value)
    assert [failure.line] == lines_marked(program, "fails")
    assert len(failure.inputs) >= 1
    assert "`" in failure.message

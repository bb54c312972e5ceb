"""Whole programs, each with one mistake, explained with and without a tracker."""

import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import pytest
from flax.errors import ScopeParamShapeError
from rewriting import first_lines, rewritten

from jaxcrimes.shape_tracker import JaxShapeTracker, explain_shape_error

HERE = Path(__file__).parent
PROGRAMS = sorted(HERE.glob("programs/*.py"))
each_program = pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
each_origin = pytest.mark.parametrize(
    "program", sorted(HERE.glob("origins/*.py")), ids=lambda path: path.stem
)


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


@each_origin
def test_origins_through_jitted_helpers_and_numpy(program):
    errors = TypeError, ValueError, ScopeParamShapeError
    with pytest.raises(errors), JaxShapeTracker(quiet=True) as tracker:
        runpy.run_path(str(program))
    failure = tracker.failure
    assert ([failure.line], failure.notes) == (lines_marked(program, "fails"), ())
    assert [failure.origins[0].line] == lines_marked(program, "origin")


@each_origin
@pytest.mark.parametrize(
    "how", ["name_an_intermediate", "pass_through_a_container", "extract_a_helper"]
)
@pytest.mark.thorough
def test_a_rewrite_changes_no_origin(program, how, tmp_path):
    source = program.read_text()
    new, old_lines = rewritten(source, how, seed=0)
    (path := tmp_path / "program.py").write_text(new)
    errors = TypeError, ValueError, ScopeParamShapeError
    with pytest.raises(errors), JaxShapeTracker(quiet=True) as tracker:
        runpy.run_path(str(path))
    found = [old_lines[origin.line] for origin in tracker.failure.origins]
    assert tracker.failure.notes == ()
    assert found[0] == first_lines(source)[lines_marked(program, "origin")[0]], new


def test_a_helper_traced_before_the_block_is_followed_in_its_source(marked):
    @jax.jit
    def crop(x):
        inner = x[:, 1:-1]  # origin
        return inner * 2

    x = jnp.ones((2, 6))
    crop(x)
    with pytest.raises(TypeError), JaxShapeTracker(quiet=True) as tracker:
        crop(x) + x
    assert tracker.failure.origins[0].line == marked("origin")


@each_program
def test_from_the_traceback_alone(program, filtering):
    with pytest.raises((TypeError, ValueError)) as raised:
        runpy.run_path(str(program))
    failure = explain_shape_error(raised.value)
    assert [failure.line] == lines_marked(program, "fails")
    assert len(failure.inputs) >= 1
    assert "`" in failure.message

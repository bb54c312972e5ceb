"""The check `custom_gradient`, in a private pack whose function has trees and integers."""

import pytest
from support import one_kata_pack

from jaxcrimes.course import load_course
from jaxcrimes.grading import Submission

SPEC = """
from jaxcrimes.course import Case
def oracle(layer, count):
    return {"count": count, "scaled": layer["x"] * count}
def gradient(incoming, layer, count):
    return {"x": -incoming["scaled"] * count}, None
def cases(rng, size):
    yield Case("a layer", {"x": rng.uniform(size=size)}, rng.integers(2, 9))
"""
REVERSING = """
import jax
@jax.custom_vjp
def reverse(x):
    return x
def backward(residuals, slope):
    return {}
reverse.defvjp(lambda x: (x, None), backward)
def quantise(layer, count):
    return dict(count=count, scaled=reverse(layer["x"]) * count)
"""


@pytest.fixture
def grade(tmp_path, grader):
    folder = one_kata_pack(tmp_path, "18b")

    def grade(returned, spec=SPEC):
        (folder / "spec.py").write_text(spec)
        kata = load_course(tmp_path).katas[0]
        return grader.grade(Submission(kata, "answer.py", REVERSING.format(returned)), 0)

    return grade


def test_the_stated_gradient_passes_and_the_true_one_fails(grade):
    assert grade("(-slope,)").passed
    check = grade("(slope,)").failed_check
    assert check.key == "custom_gradient"
    assert "with respect to `layer['x']`" in check.message
    assert "incoming" in check.message.partition("\n")[2]


def test_a_malformed_rule_is_named_at_its_return(grade):
    (finding,) = grade("-slope, None").findings
    assert (finding.crime, finding.excerpt.text) == (
        "custom-derivatives",
        "    return -slope, None",
    )
    assert finding.exception in ("TypeError", "ValueError")


def test_a_stated_gradient_of_the_wrong_shape_is_the_packs_fault(grade):
    doubt = grade("(-slope,)", SPEC.replace('"] * count}, None', '"].sum()}, None')).doubt
    assert doubt.kind == "pack"
    assert "`gradient` must return" in doubt.reason

"""A helper is held to its contract, and to nothing beyond it."""

import pytest
from support import COURSE

from jaxcrimes.authoring import start_pack
from jaxcrimes.course import load_course
from jaxcrimes.grading import Submission

SPEC = """
import numpy as np
from jaxcrimes.course import Case
def total(weights): return weights.sum()
def oracle(weights, limit): return {} + 5 * (weights.sum() > limit)
def cases(rng, size):
    yield Case("light", rng.uniform(1, 2, 4), 10.0)
    yield Case("heavy", rng.uniform(3, 5, 4), 10.0)
"""
CALLS, INLINE = "total(weights)", "weights.sum()"
STATED = "def helper_cases(rng): yield Case('total', rng.uniform(-2, -1, 4))"
# Right for weights above 0, which is all that the contract allows.
NORM = "jnp.abs(weights).sum()"
DOUBLE = "2 * weights.sum()"
MAPPED = "jax.vmap(total)(weights[None])[0]"
# The oracle's sum, more of the spec, the starter's helper and sum, the answer's, and if it passes.
TRIALS = {
    "right, by the oracle": (CALLS, "", (INLINE, CALLS), (NORM, CALLS), True),
    "wrong and unused, by the oracle": (CALLS, "", (INLINE, INLINE), (DOUBLE, INLINE), False),
    "right, by the starter": (INLINE, "", (INLINE, CALLS), (NORM, "total(-weights)"), True),
    "wrong and unused, by the starter": (INLINE, "", (INLINE, MAPPED), (DOUBLE, INLINE), False),
    "the starter strays": (INLINE, "", (INLINE, "total(-weights)"), (NORM, CALLS), True),
    "patched before the call": (
        INLINE,
        "",
        ("jnp.minimum(weights, 1).sum()", CALLS),
        ("jnp.minimum(weights, 1).sum()", "8 * total(weights / 8)"),
        False,
    ),
    "right, by the answer": (INLINE, "", (INLINE, INLINE), (NORM, MAPPED), True),
    "wrong, by the answer": (INLINE, "", (INLINE, INLINE), (DOUBLE, f"{CALLS} / 2"), False),
    "nothing is known": (INLINE, "", (INLINE, INLINE), (NORM, INLINE), True),
    "the pack states more": (CALLS, STATED, (INLINE, CALLS), (NORM, CALLS), False),
}


def program(helper, total, extra):
    return (
        f"import jax, jax.numpy as jnp\ndef total(weights): return {helper}\n"
        f"def parcel_price(weights, limit): return {total} + {extra}\n"
    )


def graded(grader, tmp_path, oracle, more, starter, answer):
    folder = start_pack(tmp_path / "pack").katas[0].folder
    settings = (folder / "kata.toml").read_text().partition("[grading]")[0]
    (folder / "kata.toml").write_text(settings + "[checks.helpers]\nshapes = { total = [[4]] }")
    (folder / "spec.py").write_text(SPEC.format(oracle) + more)
    (folder / "buggy.py").write_text(program(*starter, "(5 if weights.sum() > limit else 0)"))
    source = program(*answer, "5 * (weights.sum() > limit)")
    source = source.replace("def parcel_price", "@jax.jit\ndef parcel_price")
    return grader.grade(Submission(load_course(folder.parent).katas[0], "answer.py", source), 0)


@pytest.mark.parametrize("name", TRIALS)
def test_a_helper_is_tried_on_what_its_contract_allows(name, grader, tmp_path):
    *pack, passes = TRIALS[name]
    failed = graded(grader, tmp_path, *pack).failed_check
    assert (failed and failed.key) == (None if passes else "helpers"), failed


def test_a_stated_case_for_no_helper_is_the_packs_fault(grader, tmp_path):
    right = (INLINE, CALLS)
    verdict = graded(grader, tmp_path, CALLS, STATED.replace("total", "totl"), right, right)
    assert verdict.doubt.kind == "pack"
    assert "helper_cases" in verdict.doubt.reason


def test_an_unused_helper_that_only_moves_numbers_is_still_tried(grade):
    source = (COURSE.kata("8c").folder / "attempts/accept_no_helpers.py").read_text()
    verdict = grade(f"{source}\ndef join_heads(heads): return heads.reshape(-1, 6)", "8c")
    assert "`join_heads` returns a wrong value" in verdict.failed_check.message

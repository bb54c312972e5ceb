"""A failed answer never gets full marks."""

import dataclasses
import itertools

import pytest
from support import COURSE

from jaxcrimes.grading import rescore
from jaxcrimes.records import Check, Verdict

KEYS = ("load", "jit", "values", "vmap", "grad")


def score(failed, weights, points=10):
    statuses = ["passed"] * KEYS.index(failed) + ["failed"] + ["skipped"] * len(KEYS)
    checks = tuple(Check(k, status, key=k) for k, status in zip(KEYS, statuses, strict=False))
    kata = dataclasses.replace(COURSE.kata("6"), points=points, weights=weights)
    return rescore(Verdict("6", "answer.py", "failed", 0, points, checks), kata).score


@pytest.mark.parametrize(
    ("failed", "weights", "points", "expected"),
    [
        ("values", {"jit": 1, "values": 3}, 10, 2.5),
        ("grad", {"jit": 1, "values": 3}, 10, 6.25),
        ("grad", {"values": 1, "grad": 0}, 10, 5),
        ("values", {"jit": 1, "scan": 9}, 10, 5),
        ("values", {"jit": 95, "values": 5}, 10, 9.5),
        ("values", {"jit": 1e9, "values": 1e-9}, 10, 9.9),
        ("values", {"jit": 1e308, "values": 1e308}, 10, 5),
        ("values", {"jit": 99, "values": 1}, 0.25, 0.24),
        ("values", {"scan": 1}, 10, 0),
    ],
)
def test_the_score_of_a_failure(failed, weights, points, expected):
    assert score(failed, weights, points) == expected


def test_getting_further_never_earns_less_and_never_earns_all():
    for numbers in itertools.product((0, 1, 1e6), repeat=len(KEYS)):
        scores = [score(key, dict(zip(KEYS, numbers, strict=True)), 1) for key in KEYS]
        assert scores == sorted(scores)
        assert round(scores[-1], 2) < 1

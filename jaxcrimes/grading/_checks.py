"""The checks that a kata's rules call for, and the verdict that the first failure makes."""

from __future__ import annotations

from typing import Any

from jaxcrimes.course import Kata
from jaxcrimes.grading._evidence import Problem
from jaxcrimes.records import Check, Verdict, VerdictStatus

_TRANSFORM_CHECKS = {
    "vmap": "is right for a whole batch under `jax.vmap`",
    "grad": "has the right gradient under `jax.grad`",
    "scan": "is right step after step under `lax.scan`",
}


def checks_for(kata: Kata) -> dict[str, str]:
    """Each check's key and name, in the order in which a failure is reported."""
    rules = kata.rules
    return {
        "load": f"defines `{kata.function}`",
        "pure": "changes nothing outside itself",
        "eager": "runs eagerly",
        "jit": "traces under `jax.jit`",
        **({"graph": "keeps its graph small as the input grows"} if rules.fixed_graph else {}),
        "shape": "returns the right structure, shape and dtype",
        "invariants": "keeps the kata's invariants",
        "values": "returns the right values, jitted and eagerly",
        **{key: name for key, name in _TRANSFORM_CHECKS.items() if key in rules.transforms},
    }


def verdict_for(
    kata: Kata,
    file: str,
    status: VerdictStatus,
    problem: Problem | None,
    unproven: frozenset[str] = frozenset(),
    **details: Any,
) -> Verdict:
    """Checks before the problem passed, unless `unproven`; those after it are skipped."""
    checks: list[Check] = []
    reached = True
    for key, name in checks_for(kata).items():
        if problem and key == problem.check:
            checks.append(Check(name, "failed", problem.message, problem.excerpt))
            reached = False
        else:
            checks.append(Check(name, "passed" if reached and key not in unproven else "skipped"))
    findings = (problem.finding,) if problem and problem.finding else ()
    score = kata.points if status == "passed" else 0
    return Verdict(kata.id, file, status, score, kata.points, tuple(checks), findings, **details)

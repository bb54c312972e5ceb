"""The checks that a kata's rules call for, and the verdict that the first failure makes."""

from __future__ import annotations

from typing import Any

from jaxcrimes.course import Kata
from jaxcrimes.grading._evidence import Problem
from jaxcrimes.records import Check, Verdict, VerdictStatus

KEYS = (
    *("load", "pure", "eager", "jit", "graph", "keys", "compile", "shape", "assertions"),
    *("invariants", "statistics", "values", "fixes", "vmap", "grad", "scan"),
)


def checks_for(kata: Kata) -> dict[str, str]:
    """Each check's key and name, in the order in which a failure is reported."""
    rules = kata.rules
    checks = (
        ("load", True, f"defines `{kata.function}`"),
        ("pure", True, "changes nothing outside itself"),
        ("eager", True, "runs eagerly"),
        ("jit", True, "traces under `jax.jit`"),
        ("graph", rules.fixed_graph, "keeps its graph small as the input grows"),
        ("keys", rules.random, "uses each random key once"),
        ("compile", rules.compiles_once, "is compiled, and only once"),
        ("shape", True, "returns the right structure, shape and dtype"),
        ("assertions", rules.assertions, "fails an assertion on bad input, and only there"),
        ("invariants", kata.has_invariants, "keeps the kata's invariants"),
        ("statistics", rules.random, "draws from the right distribution"),
        ("values", True, "returns the right values, jitted and eagerly"),
        ("fixes", rules.fixes, "recovers under `run_with_fixes`"),
        ("vmap", "vmap" in rules.transforms, "is right for a whole batch under `jax.vmap`"),
        ("grad", "grad" in rules.transforms, "has the right gradient under `jax.grad`"),
        ("scan", "scan" in rules.transforms, "is right step after step under `lax.scan`"),
    )
    return {key: name for key, applies, name in checks if applies}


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
            checks.append(Check(name, "failed", problem.message, problem.excerpt, key))
            reached = False
        else:
            passed = reached and key not in unproven
            checks.append(Check(name, "passed" if passed else "skipped", key=key))
    findings = (problem.finding,) if problem and problem.finding else ()
    score = kata.points if status == "passed" else 0
    return Verdict(kata.id, file, status, score, kata.points, tuple(checks), findings, **details)

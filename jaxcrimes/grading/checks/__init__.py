"""The table of checks. Each is one file here; docs/architecture.md walks through adding one."""

from __future__ import annotations

import dataclasses
import pkgutil
from collections.abc import Container, Iterable

from jaxcrimes.course import Kata
from jaxcrimes.errors import UserError, did_you_mean
from jaxcrimes.grading._messages import CheckOptions
from jaxcrimes.grading.checks._settings import CheckSettings
from jaxcrimes.records import from_json, to_json

__all__ = ["CHECKS", "CheckSettings", "as_options", "checks_for", "devices_for"]

# Each check's module and class, in the order in which a failure is reported.
_TABLE = (
    "load.Load",
    "pure.Pure",
    "eager.Eager",
    "waits.Waits",
    "jit.Jit",
    "compilation.Compilation",
    "graph.Graph",
    "keys.Keys",
    "shape.Shape",
    "assertions.Assertions",
    "invariants.Invariants",
    "statistics.Statistics",
    "values.Values",
    "helpers.Helpers",
    "fixes.Fixes",
    "precision.Precision",
    "donation.Donation",
    "sharding.Sharding",
    "timing.Timing",
    "callbacks.Callbacks",
    "vmap.Vmap",
    "grad.Grad",
    "custom_gradient.CustomGradient",
    "scan.Scan",
    "cost.CostLimits",
)
_CLASSES = (pkgutil.resolve_name(f"{__name__}.{entry.replace('.', ':')}") for entry in _TABLE)
CHECKS: dict[str, type[CheckSettings]] = {check.key: check for check in _CLASSES}


def checks_for(kata: Kata, spec_functions: Container[str] | None = None) -> list[CheckSettings]:
    """A kata's checks, with their options. UserError if its settings name something unknown.

    `spec_functions` are those that spec.py has when it is run; by default, those that it shows.
    """
    spec = kata.spec_names if spec_functions is None else spec_functions
    for table, named in (("weights", kata.weights), ("checks", kata.check_options)):
        for key in (key for key in named if key not in CHECKS):
            raise _mistake(kata, f"`{table}.{key}` names no check", key, CHECKS)
    for key in (key for key in kata.check_options if not CHECKS[key].applies(kata, spec)):
        raise UserError(
            f"Kata {kata.id}: `checks.{key}` does not switch that check on.",
            f"Take the table out of {kata.folder / 'kata.toml'}, and see its `[grading]` table.",
        )
    checks = [_configured(check, kata) for check in CHECKS.values() if check.applies(kata, spec)]
    alone = [check for check in checks if check.stands_alone]
    return [checks[0], *alone] if alone else checks


def _configured(check: type[CheckSettings], kata: Kata) -> CheckSettings:
    options = kata.check_options.get(check.key, {})
    known = [field.name for field in dataclasses.fields(check)]
    for name in (name for name in options if name not in known):
        raise _mistake(kata, f"`checks.{check.key}.{name}` is unknown", name, known)
    try:
        return from_json(check, options)
    except ValueError as error:
        cause = f"Kata {kata.id}: an option in `checks.{check.key}` is wrong: {error}."
        raise UserError(cause, f"Correct {kata.folder / 'kata.toml'}.") from None


def _mistake(kata: Kata, problem: str, word: str, choices: Iterable[str]) -> UserError:
    return UserError(
        f"In the settings of {kata.folder}, {problem}.",
        f"{did_you_mean(word, choices)}The choices are {', '.join(choices)}.",
    )


def devices_for(checks: Iterable[CheckSettings]) -> int:
    return max(check.device_count for check in checks)


def as_options(checks: Iterable[CheckSettings]) -> CheckOptions:
    return {check.key: to_json(check) for check in checks}

"""Rebuilds in a child the checks that the parent chose."""

from typing import cast

from jaxcrimes.grading._messages import CheckOptions
from jaxcrimes.grading.checks import CHECKS
from jaxcrimes.grading.checks._check import KataCheck
from jaxcrimes.records import from_json


def from_options(options: CheckOptions) -> list[KataCheck]:
    return [cast(KataCheck, from_json(CHECKS[key], values)) for key, values in options.items()]

"""The pytest hooks that add a diagnosis to a failing test's report."""

from __future__ import annotations

import sys
from collections.abc import Generator

import pytest

from jaxcrimes.records import Diagnosis
from jaxcrimes.render import report_view, screen_text

_DIAGNOSIS = pytest.StashKey[Diagnosis]()


class DiagnosisHooks:
    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> Generator[None]:
        return (yield from _investigated(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self, item: pytest.Item) -> Generator[None]:
        return (yield from _investigated(item))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        diagnosis, item.stash[_DIAGNOSIS] = item.stash.get(_DIAGNOSIS, Diagnosis()), Diagnosis()
        if report.failed and (view := report_view(diagnosis)):
            text = screen_text(view)
            # Unlike a section of the report, this one is shown with `--show-capture=no` too.
            if add_section := getattr(report.longrepr, "addsection", None):
                add_section("jaxcrimes", text)
            else:
                report.sections.append(("jaxcrimes", text))
        return report


def _investigated(item: pytest.Item) -> Generator[None]:
    # The suite imports JAX when it is ready to: it may have environment variables to set first.
    if "jax" not in sys.modules:
        try:
            return (yield)
        except Exception as error:
            if "jax" in sys.modules:
                from jaxcrimes.diagnosis import Investigation

                item.stash[_DIAGNOSIS] = Investigation.of_past_error(error).diagnosis
            raise
    from jaxcrimes.diagnosis import Investigation

    investigation = Investigation()
    try:
        with investigation:
            return (yield)
    finally:
        item.stash[_DIAGNOSIS] = investigation.diagnosis

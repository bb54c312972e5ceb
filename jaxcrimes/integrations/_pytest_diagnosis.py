"""The pytest hooks that add a diagnosis to a failing test's report."""

from __future__ import annotations

import sys
from collections.abc import Generator

import pytest

from jaxcrimes.records import Finding
from jaxcrimes.render import diagnosis_view, screen_text

_FINDINGS = pytest.StashKey[list[Finding]]()


class Diagnosis:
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
        findings, item.stash[_FINDINGS] = item.stash.get(_FINDINGS, []), []
        if report.failed and findings:
            text = screen_text(diagnosis_view(findings))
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

                item.stash[_FINDINGS] = Investigation.after_the_fact(error)
            raise
    from jaxcrimes.diagnosis import Investigation

    investigation = Investigation()
    try:
        with investigation:
            return (yield)
    finally:
        item.stash[_FINDINGS] = investigation.findings

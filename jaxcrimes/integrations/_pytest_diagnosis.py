"""The pytest hooks that add a diagnosis to a test's report."""

from __future__ import annotations

import inspect
import sys
from collections.abc import Generator
from typing import TYPE_CHECKING

import pytest

from jaxcrimes.records import Diagnosis, to_json
from jaxcrimes.render import report_view, screen_text
from jaxcrimes.script import once_jax_is_imported
from jaxcrimes.source import package_of

if TYPE_CHECKING:
    from jaxcrimes.diagnosis import Investigation


class DiagnosisHooks:
    """One investigation lasts from a test's fixtures to the report of its call.

    Errors are taken from the reports, because `unittest` and subtests let none out of the call.
    """

    def __init__(self, deep: bool) -> None:
        self._deep = deep
        self._is_in_test = self._is_in_call = False
        self._running: Investigation | None = None
        self._latest: Investigation | None = None
        self._diagnosis = Diagnosis()
        # The suite imports JAX when it is ready to: it may have environment variables to set first.
        once_jax_is_imported(self._begin_late)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_protocol(self) -> Generator[None, object, object]:
        self._is_in_test = True
        if "jax" in sys.modules:
            self._begin()
        try:
            return (yield)
        finally:
            self._end(None)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None]:
        self._is_in_call = True
        try:
            return (yield)
        finally:
            self._is_in_call = False

    @pytest.hookimpl(specname="pytest_runtest_makereport")
    def pytest_diagnose(self, call: pytest.CallInfo[None]) -> None:
        """It runs after pytest has put a `TestCase`'s error in `call`, and before it is shown."""
        error = call.excinfo.value if call.excinfo else None
        if self._running and not self._is_in_call and (error or call.when != "setup"):
            self._diagnosis = self._end(error)
        elif isinstance(error, Exception) and "jax" in sys.modules:
            from jaxcrimes.diagnosis import Investigation

            self._diagnosis = _with_edits(Investigation.of_past_error(error))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        diagnosis, self._diagnosis = self._diagnosis, Diagnosis()
        if report.failed and (view := report_view(diagnosis)):
            text = screen_text(view)
            # Unlike a section of the report, this one is shown with `--show-capture=no` too.
            if add_section := getattr(report.longrepr, "addsection", None):
                add_section("jaxcrimes", text)
            else:
                report.sections.append(("jaxcrimes", text))
        elif report.passed and diagnosis.coverage:
            # As plain data on the report, it also comes back from a worker of pytest-xdist.
            vars(report)["jaxcrimes"] = to_json(diagnosis)
        return report

    def _begin(self) -> None:
        from jaxcrimes.diagnosis import Investigation

        self._running = Investigation(self._deep)
        self._running.carry_on_from(self._latest, starts_again=True)
        self._latest = self._running.__enter__()

    def _begin_late(self) -> None:
        """Not while a module of ours is half imported, which the diagnosis may need."""
        loading = (each.frame for each in inspect.stack(0) if each.function == "<module>")
        if self._is_in_test and "jaxcrimes" not in map(package_of, loading):
            self._begin()

    def _end(self, error: BaseException | None) -> Diagnosis:
        investigation, self._running, self._is_in_test = self._running, None, False
        if investigation is None:
            return Diagnosis()
        diagnosis = investigation.end(error)
        return _with_edits(investigation) if investigation.failure else diagnosis


def _with_edits(investigation: Investigation) -> Diagnosis:
    from jaxcrimes.mending.offer import with_edits

    return with_edits(investigation)

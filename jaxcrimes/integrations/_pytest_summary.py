"""The silent crimes of the tests that passed, at the end of pytest's output."""

from __future__ import annotations

import dataclasses

import pytest

from jaxcrimes.records import Coverage, Diagnosis, Finding, from_json
from jaxcrimes.render import printable, report_view, screen_text


class SummaryHooks:
    def __init__(self) -> None:
        self._diagnoses: list[tuple[str, Diagnosis]] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if data := vars(report).get("jaxcrimes"):
            self._diagnoses.append((report.nodeid, from_json(Diagnosis, data)))

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        parts = [*self._findings()]
        if gaps := report_view(self._gaps()):
            parts.append(screen_text(gaps))
        if parts:
            terminalreporter.section("jaxcrimes: in tests that passed")
            terminalreporter.line("\n\n".join(parts))

    def _findings(self) -> list[str]:
        """A line that many tests run is shown once."""
        by_line: dict[tuple[str, int], list[tuple[str, Finding]]] = {}
        for test, diagnosis in self._diagnoses:
            for finding in diagnosis.findings:
                by_line.setdefault((finding.file, finding.line), []).append((test, finding))
        texts = []
        for found in by_line.values():
            test, finding = max(found, key=lambda pair: pair[1].is_certain)
            others = f" and {len(found) - 1} more" if found[1:] else ""
            shown = screen_text(report_view(Diagnosis((finding,))) or "")
            texts.append((not finding.is_certain, f"{shown}\nIn:       {printable(test)}{others}"))
        return [text for _, text in sorted(texts, key=lambda pair: pair[0])]

    def _gaps(self) -> Diagnosis:
        diagnoses = [diagnosis for _, diagnosis in self._diagnoses]
        failed = {each.rule: each for diagnosis in diagnoses for each in diagnosis.failed_rules}
        coverages = [diagnosis.coverage for diagnosis in diagnoses if diagnosis.coverage]
        return Diagnosis(failed_rules=tuple(failed.values()), coverage=_total(coverages))


def _total(coverages: list[Coverage]) -> Coverage | None:
    """Counts are added up, and lists are joined."""
    if not coverages:
        return None
    totals = {}
    for field in dataclasses.fields(Coverage):
        values = [getattr(coverage, field.name) for coverage in coverages]
        is_list = isinstance(values[0], tuple)
        joined = (item for value in values for item in value)
        totals[field.name] = tuple(dict.fromkeys(joined)) if is_list else sum(values)
    return Coverage(**totals)  # type: ignore[arg-type]

"""A verdict's checks and its one failure; and the table of scores."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from jaxcrimes.records import Check, Verdict
from jaxcrimes.render._findings import ExcerptView, finding_view
from jaxcrimes.render._text import Symbol, labelled, printable, prose

_MARKS = {
    "passed": Symbol("✓", "+", "green"),
    "failed": Symbol("✗", "x", "bold red"),
    "skipped": Symbol("-", "-", "dim"),
}
_STATUS_STYLES = {"passed": "green", "missing": "dim", "unchecked": "yellow"}
_MOST_OUTPUT_LINES = 10
_LONGEST_OUTPUT_LINE = 200


def status_text(status: str) -> Text:
    return Text(status, _STATUS_STYLES.get(status, "red"))


def verdict_view(verdict: Verdict) -> RenderableType:
    return Padding(Group(*_parts(verdict)), (0, 0, 0, 2), expand=False)


def _parts(verdict: Verdict) -> Iterator[RenderableType]:
    # The failure comes last, where a small terminal leaves it in view.
    if verdict.output.strip():
        yield Text("Your code printed:", "bold")
        yield Padding(Text(_abridged(verdict.output), "dim", overflow="fold"), (0, 0, 1, 2))
    for note in verdict.notes:
        yield labelled("Note:", prose(note), "bold yellow")
    if verdict.notes:
        yield ""
    yield _checklist(verdict.checks)
    if (failure := verdict.failed_check) is None:
        return
    yield ""
    finding = verdict.findings[0] if verdict.findings else None
    if finding is None or not failure.message.endswith(finding.message):
        if failure.excerpt:
            yield ExcerptView(failure.excerpt)
        yield prose(failure.message)
        if finding:
            yield ""
    if finding:
        yield finding_view(finding)


def _checklist(checks: Sequence[Check]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    for check in checks:
        if check.status != "skipped":
            grid.add_row(
                _MARKS[check.status], prose(check.name, "bold" * (check.status == "failed"))
            )
    if skipped := sum(check.status == "skipped" for check in checks):
        count = "1 other check" if skipped == 1 else f"{skipped} other checks"
        grid.add_row(_MARKS["skipped"], Text(f"{count} skipped", "dim"))
    return grid


def _abridged(output: str) -> str:
    lines = [line[:_LONGEST_OUTPUT_LINE] for line in output.strip("\n").split("\n")]
    if len(lines) > _MOST_OUTPUT_LINES:
        lines = [*lines[: _MOST_OUTPUT_LINES - 3], "...", *lines[-2:]]
    return printable("\n".join(lines))


def score_table(rows: Sequence[tuple[str, Verdict]]) -> Table:
    """Each row is a kata's title and its verdict."""
    table = Table(box=box.SIMPLE, show_footer=True, show_edge=False)
    total = f"{sum(v.score for _, v in rows)}/{sum(v.max_score for _, v in rows)}"
    table.add_column("Kata", justify="right")
    table.add_column("Title", "Total")
    table.add_column("Result", f"{sum(v.passed for _, v in rows)} of {len(rows)} passed")
    table.add_column("Score", total, justify="right")
    for title, verdict in rows:
        score = f"{verdict.score}/{verdict.max_score}"
        table.add_row(Text(verdict.id), prose(title), status_text(verdict.status), score)
    return table

"""A verdict's checks and its one failure; and the table of scores."""

from __future__ import annotations

from collections.abc import Container, Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from jaxcrimes.records import Check, GroupResult, Verdict, as_points, in_points
from jaxcrimes.render._costs import cost_parts
from jaxcrimes.render._findings import ExcerptView, finding_view
from jaxcrimes.render._text import Symbol, Trimmed, labelled, printable, prose

_MARKS = {
    "passed": Symbol("✓", "+", "green"),
    "failed": Symbol("✗", "x", "bold red"),
    "skipped": Symbol("-", "-", "dim"),
}
_STATUS_STYLES = {"passed": "green", "missing": "dim", "unchecked": "yellow"}
_MOST_OUTPUT_LINES = 10
_MOST_STEPS = 8
_LONGEST_OUTPUT_LINE = 200


def status_text(status: str) -> Text:
    return Text(status, _STATUS_STYLES.get(status, "red"))


def verdict_view(verdict: Verdict) -> RenderableType:
    return Trimmed(Group(*_parts(verdict)), indent=2)


def _parts(verdict: Verdict) -> Iterator[RenderableType]:
    if verdict.version and not verdict.built_in:
        yield Text(printable(f"Pack version {verdict.version}"), "dim")
    # The failure comes last, where a small terminal leaves it in view.
    if verdict.output.strip():
        yield Text("Your code printed:", "bold")
        yield Padding(Group(*_output(verdict)), (0, 0, 1, 2))
    for note in verdict.notes:
        yield labelled("Note:", prose(note), "bold yellow")
    if verdict.notes:
        yield ""
    yield _checklist(verdict.checks)
    if verdict.groups[1:]:
        yield from ("", Text("By group of cases:", "bold"), _groups(verdict.groups))
    if verdict.costs:
        yield ""
        yield from cost_parts(verdict.costs)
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
    if verdict.doubt and not failure.message.startswith(verdict.doubt.reason):
        yield labelled("Note:", prose(verdict.doubt.reason), "bold yellow")
    if verdict.score:
        yield Text(f"\nPartial credit: {_score([verdict])}", "bold")


def _checklist(checks: Sequence[Check]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    for check in checks:
        if check.status != "skipped":
            grid.add_row(
                _MARKS[check.status], prose(check.name, "bold" * (check.status == "failed"))
            )
        elif check.message:
            grid.add_row(_MARKS["skipped"], prose(f"{check.name}: {check.message}", "yellow"))
    if skipped := sum(check.status == "skipped" and not check.message for check in checks):
        count = "1 other check" if skipped == 1 else f"{skipped} other checks"
        grid.add_row(_MARKS["skipped"], Text(f"{count} skipped", "dim"))
    return grid


def _groups(groups: Sequence[GroupResult]) -> Table:
    grid = Table.grid(padding=(0, 1))
    grid.add_column(width=1)
    for group in groups:
        later = ": checked only when the class is graded" * (group.status == "skipped")
        grid.add_row(
            _MARKS[group.status], prose(f"{group.name} ({in_points(group.points)}){later}")
        )
    return grid


def _output(verdict: Verdict) -> Iterator[RenderableType]:
    if not verdict.printed:
        yield Text(_abridged(verdict.output, _MOST_OUTPUT_LINES), "dim", overflow="fold")
    for step in verdict.printed[:_MOST_STEPS]:
        most = max(_MOST_OUTPUT_LINES // len(verdict.printed), 4)
        yield prose(f"When {step.during}:")
        yield Padding(Text(_abridged(step.text, most), "dim", overflow="fold"), (0, 0, 0, 2))
    if len(verdict.printed) > _MOST_STEPS:
        yield Text("...", "dim")


def _abridged(output: str, most: int) -> str:
    lines = [line[:_LONGEST_OUTPUT_LINE] for line in output.strip("\n").split("\n")]
    if len(lines) > most:
        lines = [*lines[: most - 3], "...", *lines[-2:]]
    return printable("\n".join(lines))


def score_table(
    rows: Sequence[tuple[str, Verdict]],
    part: tuple[str, Container[str]] | None = None,
    fold_missing: bool = False,
) -> Table:
    """Each row is a kata's title and its verdict. `part` names some ids to be summed apart too."""
    table = Table(box=box.SIMPLE, show_edge=False)
    for heading in ("Kata", "Title", "Result", "Score"):
        table.add_column(heading, justify="right" if heading in ("Kata", "Score") else "left")
    verdicts = [verdict for _, verdict in rows]
    folded = [verdict for verdict in verdicts if fold_missing and verdict.status == "missing"]
    for title, verdict in rows:
        if verdict not in folded:
            table.add_row(
                Text(verdict.id), prose(title), status_text(verdict.status), _score([verdict])
            )
    if folded:
        table.add_row("", f"{len(folded)} not started", status_text("missing"), _score(folded))
    table.add_section()
    sums = [(part[0], [v for v in verdicts if v.id in part[1]])] if part else []
    for name, some in [*sums, ("Total", verdicts)]:
        passed = f"{sum(verdict.passed for verdict in some)} of {len(some)} passed"
        table.add_row("", name, passed, _score(some), style="bold")
    return table


def postponed_views(passes: Sequence[Verdict]) -> Iterator[RenderableType]:
    """What a handout could not check in these passes, to go below a table of scores."""
    ids: dict[str, list[str]] = {}
    for verdict in passes:
        texts = [f"{c.name}: {c.message}" for c in verdict.checks if c.message]
        if any(group.status == "skipped" for group in verdict.groups):
            texts.append("hidden cases: checked only when the class is graded.")
        for text in texts:
            ids.setdefault(text, []).append(verdict.id)
    for text, some in ids.items():
        yield prose(f"{'Katas' if some[1:] else 'Kata'} {', '.join(some)}, {text}", "yellow")


def _score(verdicts: Sequence[Verdict]) -> str:
    """A question mark stands for what could not be graded, which is no zero."""
    score = as_points(sum(verdict.score for verdict in verdicts))
    most = as_points(sum(verdict.max_score for verdict in verdicts))
    if not all(verdict.has_score for verdict in verdicts):
        return f"{score}+?/{most}" if score else f"?/{most}"
    return f"{score}/{most}"

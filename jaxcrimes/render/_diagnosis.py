"""All that a run of the user's own program came to: findings, and what could not be examined."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence

from rich.console import Group, RenderableType
from rich.text import Text

from jaxcrimes.records import Diagnosis, TriedEdit, Unexplained
from jaxcrimes.render._findings import ExcerptView, diagnosis_view, plain_command
from jaxcrimes.render._text import labelled, location, printable, prose, short_path


def report_view(
    diagnosis: Diagnosis,
    katas: Mapping[str, str] | None = None,
    typed: Callable[..., str] = plain_command,
) -> RenderableType | None:
    """None if there is nothing to say. The other arguments are those of `diagnosis_view`."""
    parts = [unexplained_view(diagnosis.unexplained)] if diagnosis.unexplained else []
    parts += [diagnosis_view(diagnosis.findings, katas, typed)] if diagnosis.findings else []
    parts += [edits_view(diagnosis.edits)] if diagnosis.edits else []
    if gaps := list(_gaps(diagnosis, typed)):
        parts.append(Group(*map(prose, gaps)))
    return Group(*[piece for part in parts for piece in ("", part)][1:]) if parts else None


def unexplained_view(error: Unexplained) -> RenderableType:
    what = "No crime is behind" if error.advice else "No rule knows"
    title = Text(f"{what} this {printable(error.exception)}. It came from:", "bold")
    has_text = error.excerpt and error.excerpt.text
    line = (
        ExcerptView(error.excerpt)
        if error.excerpt and has_text
        else location(error.file, error.line)
    )
    values = [labelled("Values:  ", prose("\n".join(error.known)))] if error.known else []
    advice = [labelled("Try:     ", prose(error.advice))] if error.advice else []
    return Group(title, "", line, *values, *advice)


def edits_view(edits: Sequence[TriedEdit]) -> RenderableType:
    parts: list[RenderableType] = []
    if len(edits) > 1:
        choice = "edits make the call go through, and mean different things. Choose one."
        parts += [Text(f"{len(edits)} {choice}", "bold"), ""]
    for edit in edits:
        parts += [labelled("Edit:    ", prose(edit.meaning), "bold green"), ""]
        for line in printable(edit.diff).removesuffix("\n").split("\n"):
            is_head = line.startswith(("--- a/", "+++ b/", "@@"))
            style = "dim" if is_head else {"+": "green", "-": "red"}.get(line[0], "")
            parts.append(Text(line, style, overflow="fold"))
        parts += ["", labelled("Checked: ", prose(edit.checked)), ""]
    return Group(*parts[:-1])


def _gaps(diagnosis: Diagnosis, typed: Callable[..., str]) -> Iterator[str]:
    yield from (failed.apology for failed in diagnosis.failed_rules)
    if (coverage := diagnosis.coverage) is None:
        return
    if coverage.is_sampled:
        yield (
            f"`--deep` looked inside {coverage.calls - coverage.skipped:,} of the "
            f"{coverage.calls:,} calls that it could have. To save time it samples the calls of a "
            "long loop, and watches the rest for NaNs and infinities only."
        )
    for gap in coverage.gaps:
        yield f"{short_path(gap.file)}:{gap.line}: {gap.note}"
    if coverage.across_processes:
        yield (
            f"`--deep` did not look for NaNs, overruns or overflows in "
            f"{coverage.across_processes:,} of the calls, whose arrays span processes. A run in "
            "one process is covered in full."
        )
    if coverage.without:
        yield f"On this JAX `--deep` does less, as {typed('doctor')} shows:"
        yield from (f"- {loss}" for loss in coverage.without)

"""What a passing answer costs, beside the model answer."""

from __future__ import annotations

from collections.abc import Iterator

from rich.console import RenderableType
from rich.table import Table
from rich.text import Text

from jaxcrimes.profile_records import bytes_text
from jaxcrimes.records import MEASURES, Costs
from jaxcrimes.render._findings import ExcerptView
from jaxcrimes.render._text import labelled, prose

_ROWS = {"arithmetic": "Arithmetic", "memory": "Peak memory", "steps": "Sequential steps"}


def cost_parts(costs: Costs) -> Iterator[RenderableType]:
    own, model = costs.answer, costs.model
    sides = {"Yours": own} | ({"Model answer": model} if model else {})
    title = f"Cost{' of the gradient' * own.of_gradient} at size {own.size:,}"
    table = Table(title, box=None, pad_edge=False)
    for heading in sides:
        table.add_column(heading, justify="right")
    far = {saving.measure for saving in costs.savings}
    for measure in MEASURES:
        text = bytes_text if measure == "memory" else "{:,}".format
        figures = (text(getattr(cost, measure)) for cost in sides.values())
        table.add_row(_ROWS[measure], *figures, style="yellow" * (measure in far))
    yield table
    if any(cost.has_guessed_loop for cost in sides.values()):
        yield Text(f"A loop that only the data can end counts as {own.size:,} passes.", "dim")
    for saving in costs.savings:
        yield ""
        yield ExcerptView(saving.excerpt)
        yield labelled("To improve:", prose(saving.advice), "bold yellow")

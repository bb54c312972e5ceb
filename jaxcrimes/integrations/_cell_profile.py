"""`%%jaxcrimes profile`: runs one cell, and shows its profile below it."""

from __future__ import annotations

import html

from IPython.core.interactiveshell import InteractiveShell

from jaxcrimes.integrations._notebook import display_screen, with_cell_names
from jaxcrimes.profiling import Profiler
from jaxcrimes.render import profile_page, profile_view

# A frame keeps the page's styles and the notebook's apart.
_FOLDED_PAGE = (
    "<details><summary>The cost beside each line, and the compilations</summary>"
    '<iframe title="Profile" srcdoc="{}" style="width:100%;height:36em;border:0"></iframe>'
    "</details>"
)


def profile_cell(shell: InteractiveShell, cell: str) -> None:
    # The comment stands for the magic's own line, so that the others keep their numbers.
    source, profiler = f"# %%jaxcrimes profile\n{cell}", Profiler()
    with profiler.sampling(), profiler.hearing_jax():
        result = shell.run_cell(source)
    if result.error_before_exec is None:
        profile = with_cell_names(profiler.profile(result.error_in_exec), shell, source)
        page = profile_page(profile, "this cell")
        display_screen(profile_view(profile), _FOLDED_PAGE.format(html.escape(page)))

"""The Sphinx extension: generates the crime and kata pages, and adds the `run` directive."""

from __future__ import annotations

import shutil
from pathlib import Path
from typing import ClassVar

from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.builders.html import StandaloneHTMLBuilder
from sphinx.util.docutils import SphinxDirective

from jaxcrimes.course import load_course
from jaxcrimes.site._code_lines import LineFormatter
from jaxcrimes.site._error_index import search_table
from jaxcrimes.site._examples import Examples
from jaxcrimes.site._measurements import unmet_claim
from jaxcrimes.site._pages import GENERATED, generate
from jaxcrimes.site._plain_markdown import programs_in, to_myst
from jaxcrimes.site._public_names import hide_private_names


def setup(app: Sphinx) -> dict[str, object]:
    examples = Examples()

    class Run(SphinxDirective):
        """A whole program, and what it prints. It may raise only what `:raises:` names."""

        has_content = True
        option_spec: ClassVar = {"raises": directives.unchanged_required}

        def run(self) -> list[nodes.Node]:
            source = "\n".join(self.content)
            outcome = examples.run(source).result()
            code = nodes.literal_block(source, source, language="python", linenos=True)
            blocks: list[nodes.Node] = [code]
            if note := outcome.note_on_absent_package:
                return [*blocks, *self.parse_text_to_nodes(note)]
            problem = outcome.problem(self.options.get("raises"))
            if problem := problem or unmet_claim(source, outcome.output):
                note = examples.note_failure(f"{self.env.docname}.md", problem)
                return [*blocks, *self.parse_text_to_nodes(note)]
            error = f"{outcome.exception}: {outcome.message}" if outcome.exception else ""
            if output := (outcome.output + error).strip("\n"):
                blocks += [nodes.literal_block(output, output, language="text", classes=["output"])]
            return blocks

    def write_pages(app: Sphinx) -> None:
        sources = Path(app.srcdir)
        for folder in GENERATED:
            shutil.rmtree(sources / folder, ignore_errors=True)
            (sources / folder).mkdir()
        written = sorted(sources.rglob("*.md"))
        pack = app.config.jaxcrimes_course
        try:
            for path, text in generate(load_course(Path(pack) if pack else None), examples):
                (sources / path).write_text(text, encoding="utf-8")
        except BaseException:
            examples.close()
            raise
        # These run side by side while Sphinx reads the pages one at a time.
        for page in written:
            for source in programs_in(to_myst(page.read_text(encoding="utf-8"))):
                examples.run(source)

    def mark_lines(app: Sphinx) -> None:
        if isinstance(app.builder, StandaloneHTMLBuilder):
            app.builder.highlighter.formatter = LineFormatter

    def read_page(app: Sphinx, page: str, text: list[str]) -> None:
        if page.partition("/")[0] not in GENERATED:
            text[0] = to_myst(text[0])
        if words := app.config.jaxcrimes_search_words.get(page):
            text[0] += f"\n\n```{{eval-rst}}\n.. meta::\n   :keywords: {words}\n```\n"

    def add_search_table(app: Sphinx, page: str, *details: object) -> None:
        if page == "search":
            app.add_js_file(None, body=search_table())
            app.add_js_file("error-search.js")

    app.add_config_value("jaxcrimes_course", "", "env")
    app.add_config_value("jaxcrimes_search_words", {}, "env")
    app.add_directive("run", Run)
    app.connect("builder-inited", write_pages)
    app.connect("builder-inited", mark_lines)
    app.connect("source-read", read_page)
    app.connect("html-page-context", add_search_table)
    app.connect("build-finished", lambda app, error: examples.close())
    hide_private_names(app)
    return {"parallel_read_safe": False, "examples": examples}

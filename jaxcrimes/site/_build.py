"""Runs Sphinx on a copy of the sources."""

from __future__ import annotations

import io
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from sphinx.application import Sphinx
from sphinx.errors import SphinxError
from sphinx.util.console import strip_colors
from sphinx.util.docutils import docutils_namespace, patch_docutils

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.course import Course
from jaxcrimes.errors import UserError
from jaxcrimes.site._examples import Examples
from jaxcrimes.site._pages import GENERATED

_BUILT_BY_SPHINX = ".buildinfo"


@dataclass(frozen=True)
class Build:
    """The examples that have a note in place of their output, and whether a retry may help."""

    failures: tuple[str, ...]
    timed_out: bool


def build_site(course: Course, out: Path, strict: bool = True) -> Build:
    """Write the HTML to `out`, which is left alone if the build fails or warns.

    An example that does not run as it should fails a `strict` build, and otherwise gets a note.
    """
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-docs-") as scratch:
        # Pages are generated beside the sources, and an installed package may be read-only.
        sources, html = Path(scratch, "sources"), Path(scratch, "html")
        shutil.copytree(
            bundled_folder("docs"),
            sources,
            ignore=shutil.ignore_patterns(*GENERATED),
            copy_function=shutil.copyfile,
        )
        for folder in (sources, *(path for path in sources.rglob("*") if path.is_dir())):
            folder.chmod(0o700)
        out.mkdir(parents=True, exist_ok=True)
        _refuse_to_overwrite(out, sources)
        build = _run_sphinx(course, sources, html, strict)
        shutil.copytree(html, out, dirs_exist_ok=True)
    return build


def _refuse_to_overwrite(out: Path, sources: Path) -> None:
    pages = (page.relative_to(sources).with_suffix(".html") for page in sources.rglob("*.md"))
    taken = next((out / page for page in pages if (out / page).exists()), None)
    if taken and not (out / _BUILT_BY_SPHINX).exists():
        raise UserError(f"The site would overwrite {taken}.", "Give `--out` a new folder.")


def _run_sphinx(course: Course, sources: Path, html: Path, strict: bool) -> Build:
    warnings, doctrees = io.StringIO(), html.with_name("doctrees")
    try:
        with patch_docutils(sources), docutils_namespace():
            settings = {"jaxcrimes_course": str(course.folder)}
            app = Sphinx(sources, sources, html, doctrees, "html", settings, None, warnings)
            metadata = dict(app.extensions["jaxcrimes.site.extension"].metadata)
            examples = cast(Examples, metadata["examples"])
            app.build()
        if strict:
            warnings.write("\n".join(examples.failures))
    except SphinxError as error:
        cause = getattr(error, "orig_exc", None)
        if isinstance(cause, UserError):
            raise cause from None
        warnings.write(str(error))
    if problems := strip_colors(warnings.getvalue()).replace(str(sources), "docs").strip():
        raise UserError(
            f"The site did not build cleanly:\n{problems}",
            "Correct what these lines name. The kata pages come from each kata's lesson.md.",
        )
    return Build(tuple(examples.failures), examples.timed_out)

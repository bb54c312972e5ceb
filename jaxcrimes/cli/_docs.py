from __future__ import annotations

import contextlib
import shutil
import sys
import tempfile
import threading
import webbrowser
from collections.abc import Iterator
from pathlib import Path

import click

from jaxcrimes.cli._session import course_option, open_study, say
from jaxcrimes.course import Course
from jaxcrimes.render import new_console
from jaxcrimes.study import Study, site_folder


@click.command("docs")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Only write the HTML to this folder.",
)
@course_option
def command(out: Path | None) -> None:
    """Build the site, serve it on this computer and open it.

    It opens on the crime of the kata that you checked last. Ctrl-C stops the server.
    """
    from jaxcrimes.site import local_server

    study = open_study()
    if out is not None:
        _build(study.course, out)
        say(f"The site is in {out}. Open {out / 'index.html'} in a browser.")
        return
    with _built_site(study) as folder, local_server(folder) as server:
        latest = study.progress.last_checked()
        page = f"crimes/{latest.crime.slug}.html" if latest else ""
        address = f"http://127.0.0.1:{server.server_port}/{page}"
        with contextlib.suppress(KeyboardInterrupt):
            say(f"Serving {address}\nPress Ctrl-C to stop.")
            _open_in_browser(address)
            server.serve_forever()


@contextlib.contextmanager
def _built_site(study: Study) -> Iterator[Path]:
    """A workspace keeps the site, so that only the first visit has to wait."""
    kept = site_folder(study.workspace, study.course)
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-site-") as scratch:
        if not kept.exists():
            _build(study.course, Path(scratch))
        if study.workspace.exists and not kept.exists():
            for outdated in kept.parent.glob("site-*"):
                shutil.rmtree(outdated, ignore_errors=True)
            with contextlib.suppress(OSError):
                Path(shutil.copytree(scratch, kept.with_suffix(".part"))).rename(kept)
        yield kept if kept.exists() else Path(scratch)


def _build(course: Course, out: Path) -> None:
    from jaxcrimes.site import build_site

    console = new_console(sys.stderr)
    doing = "Building the site. It runs every example, which takes up to a minute."
    if not console.is_terminal:
        console.print(doing)
    with console.status(doing, spinner="line") if console.is_terminal else contextlib.nullcontext():
        build_site(course, out)


def _open_in_browser(address: str) -> None:
    # A text browser does not return until it has the page, which we are yet to serve.
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

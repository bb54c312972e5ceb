from __future__ import annotations

import contextlib
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

import click

from jaxcrimes.cli._session import course_option, open_study, say
from jaxcrimes.course import Course
from jaxcrimes.render import new_console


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
    with tempfile.TemporaryDirectory(prefix="jaxcrimes-site-") as folder:
        _build(study.course, Path(folder))
        with local_server(Path(folder)) as server:
            latest = study.progress.last_checked()
            page = f"crimes/{latest.crime.slug}.html" if latest else ""
            address = f"http://127.0.0.1:{server.server_port}/{page}"
            say(f"Serving {address}\nPress Ctrl-C to stop.")
            _open_in_browser(address)
            with contextlib.suppress(KeyboardInterrupt):
                server.serve_forever()


def _build(course: Course, out: Path) -> None:
    from jaxcrimes.site import build_site

    console = new_console(sys.stderr)
    doing = "Building the site. It runs every example, which takes about half a minute."
    if not console.is_terminal:
        console.print(doing)
    with console.status(doing, spinner="line") if console.is_terminal else contextlib.nullcontext():
        build_site(course, out)


def _open_in_browser(address: str) -> None:
    # A text browser does not return until it has the page, which we are yet to serve.
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

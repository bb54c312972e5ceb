"""`jaxcrimes docs`: builds the site and serves it."""

from __future__ import annotations

import contextlib
import functools
import sys
import threading
import webbrowser
from pathlib import Path

import click

from jaxcrimes.cli._course_option import course_option
from jaxcrimes.cli._session import open_study, say, warn
from jaxcrimes.course import Course
from jaxcrimes.render import new_console
from jaxcrimes.study import site_folder


@click.command("docs")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Only write the HTML to this folder.",
)
@click.option("--strict", is_flag=True, help="Fail if an example does not run.")
@course_option
def command(out: Path | None, strict: bool) -> None:
    """Build the site, serve it on this computer and open it.

    It opens on the crime of the kata that you checked last. Ctrl-C stops the server. The site is
    kept in your cache folder. An example that cannot run here has a note in place of its output.
    """
    from jaxcrimes.site import cached_site, local_server

    study = open_study()
    build = functools.partial(_build, study.course, strict)
    if out is not None:
        build(out)
        say(f"The site is in {out}. Open {out / 'index.html'} in a browser.")
        return
    fingerprint = f"{site_folder(study.workspace, study.course).name} {strict}"
    with cached_site(fingerprint, build) as folder, local_server(folder) as server:
        latest = study.progress.last_checked()
        page = f"crimes/{latest.topic.slug}.html" if latest and latest.topic else ""
        address = f"http://127.0.0.1:{server.server_port}/{page}"
        with contextlib.suppress(KeyboardInterrupt):
            say(f"Serving {address}\nPress Ctrl-C to stop.")
            _open_in_browser(address)
            server.serve_forever()


def _build(course: Course, strict: bool, out: Path) -> bool:
    """True unless another try might give a better site."""
    from jaxcrimes.site import build_site

    console = new_console(sys.stderr)
    doing = "Building the site. It runs every example, which takes about a minute."
    if not console.is_terminal:
        console.print(doing)
    with console.status(doing, spinner="line") if console.is_terminal else contextlib.nullcontext():
        build = build_site(course, out, strict)
    for failure in build.failures:
        warn(f"An example has a note in place of its output. {failure}")
    return not build.timed_out


def _open_in_browser(address: str) -> None:
    # A text browser does not return until it has the page, which we are yet to serve.
    threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

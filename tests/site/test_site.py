import html
import re
import signal
import urllib.request

import pytest
from support import COURSE, eventually, one_kata_pack, squeezed

from jaxcrimes.crimes import CRIMES
from jaxcrimes.errors import UserError
from jaxcrimes.site import _build, build_site


def text_of(page):
    return squeezed(html.unescape(re.sub(r"<[^>]+>", "", page)))


def test_docs_builds_every_page_and_serves_them_on_loopback(terminal):
    terminal.run("kata", "3")
    server = terminal.start("docs", BROWSER="true")
    try:
        line = server.stdout.readline()
        assert line, server.stderr.read()
        address = re.fullmatch(r"Serving (http://127\.0\.0\.1:\d+/)crimes/loops.html\n", line)[1]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))

        def fetch(page):
            with direct.open(address + page) as response:
                return response.read().decode()

        for crime in CRIMES:
            page = fetch(f"crimes/{crime.slug}.html")
            assert not re.search(r"""src=["']https?:|<link[^>]*https?:|/tmp/|site-packages""", page)
            if crime.number <= 8:
                assert f"JAX says: {crime.exceptions[0]}: " in text_of(page)
                assert f"jaxcrimes says: {crime.heading}" in text_of(page)
        assert "for t in range(n_steps):" in text_of(fetch("crimes/loops.html"))
        for kata in COURSE.katas:
            unfolded = re.sub(
                r"<details.*?</details>", "", fetch(f"katas/{kata.id}.html"), flags=re.S
            )
            assert kata.crime.heading in text_of(unfolded)
            assert squeezed(kata.solution) not in text_of(unfolded)
    finally:
        server.send_signal(signal.SIGINT)
        server.communicate(timeout=30)
    assert server.returncode == 0
    eventually(lambda: not terminal.survivors(), seconds=5)


@pytest.fixture
def small_site(tmp_path, monkeypatch):
    """Builds one page of our own beside one kata's, which is much quicker than the whole site."""
    from jaxcrimes.course import load_course
    from jaxcrimes.site import _pages

    sources = tmp_path / "docs"
    sources.mkdir()
    settings = (_build.bundled_folder("docs") / "conf.py").read_text()
    (sources / "conf.py").write_text(settings + "html_static_path = []\n")
    monkeypatch.setattr(_build, "bundled_folder", lambda name: sources)
    monkeypatch.setattr(_pages, "CRIMES", [COURSE.kata("6").crime])
    kata = one_kata_pack(tmp_path / "pack")

    def build(page):
        toctree = "```{toctree}\ncrimes/index\nkatas/index\n```"
        (sources / "index.md").write_text(f"# Home\n\n{toctree}\n\n{page}\n")
        build_site(load_course(kata.parent), tmp_path / "out")
        return tmp_path / "out"

    build.kata = kata
    return build


def test_a_warning_or_a_broken_example_fails_the_build(small_site, tmp_path):
    with pytest.raises(UserError) as failure:
        small_site("[gone](gone.md)\n\n```{run}\n1 / 0\n```")
    assert "gone.md" in failure.value.cause
    assert "raised ZeroDivisionError" in failure.value.cause
    assert not list((tmp_path / "out").iterdir())


def test_examples_are_run_and_a_packs_text_stays_text(small_site):
    settings = small_site.kata / "kata.toml"
    settings.write_text(settings.read_text().replace("The double", "<b>*Bold*</b> | [x](y)"))
    (small_site.kata / "lesson.md").write_text("<script>alert(1)</script>\n")
    out = small_site("```{run}\nprint(6 * 7)\n```")
    assert "42" in text_of((out / "index.html").read_text())
    page = (out / "katas/6.html").read_text()
    assert "<b>*Bold*</b> | [x](y)" in text_of(page)
    assert "<script>alert" not in page


def test_out_does_not_overwrite_somebody_elses_page(terminal):
    (terminal.folder / "index.html").write_text("mine")
    assert "would overwrite" in terminal.run("docs", "--out", ".", status=1).stderr
    assert (terminal.folder / "index.html").read_text() == "mine"

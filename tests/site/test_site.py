import contextlib
import html
import re
import shutil
import signal
import urllib.request

import jax
import pytest
from playwright.sync_api import sync_playwright
from support import COURSE, eventually, one_kata_pack, squeezed

from jaxcrimes.crimes import CRIMES
from jaxcrimes.errors import UserError
from jaxcrimes.site import _build, build_site

OUTLINE = ["What you see", "Why", "The fix", "Disguises", "Legal, though it looks guilty", "Katas"]
PASTED = (
    'File "/home/me/rover.py", line 12, in steer jax.errors.NonConcreteBooleanIndexError: '
    "Array boolean indices must be concrete; got bool[731]"
)


def text_of(page):
    return squeezed(html.unescape(re.sub(r"<[^>]+>", "", page)))


def test_docs_serves_a_whole_site_that_works_in_a_browser(terminal):
    """One test, since building the site takes most of a minute."""
    terminal.run("kata", "3")
    with served(terminal) as address:
        check_pages(address)
        if chromium := shutil.which("chromium"):
            check_in_browser(address, chromium)
    with served(terminal, must_build=False):
        eventually(lambda: len(terminal.survivors()) == 1, seconds=5)
    if not chromium:
        pytest.skip("the pages are right, but there is no chromium to try them in")


@contextlib.contextmanager
def served(terminal, must_build=True):
    server = terminal.start("docs", BROWSER="true")
    try:
        line = server.stdout.readline()
        assert line, server.stderr.read()
        yield re.fullmatch(r"Serving (http://127\.0\.0\.1:\d+/)crimes/loops.html\n", line)[1]
    finally:
        server.send_signal(signal.SIGINT)
        _, errors = server.communicate(timeout=30)
    assert (server.returncode, "Building" in errors) == (0, must_build)


def check_pages(address):
    def fetch(page):
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(
            address + page
        ) as reply:
            return reply.read().decode()

    for crime in CRIMES:
        page = fetch(f"crimes/{crime.slug}.html")
        assert not re.search(r"/tmp/|site-packages", page)
        assert f"jaxcrimes says: {crime.heading}" in text_of(page)
        assert ("JAX says: " in text_of(page)) == (crime.number <= 8)
        assert re.findall(r"<h2>([^<]+)", page) == OUTLINE
    assert "for t in range(n_steps):" in text_of(fetch("crimes/loops.html"))
    assert "$ jaxcrimes grade 3 Kata 3" in text_of(fetch("getting-started.html"))
    for kata in COURSE.katas:
        unfolded = re.sub(r"<details.*?</details>", "", fetch(f"katas/{kata.id}.html"), flags=re.S)
        assert kata.crime.heading in text_of(unfolded)
        assert squeezed(kata.solution) not in text_of(unfolded)
    index = text_of(fetch("crimes/errors.html"))
    for name in (name for name in dir(jax.errors) if name[0].isupper()):
        assert f"{name}¶" in index


def check_in_browser(address, chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.fill(".sidebar-search", PASTED)
        page.press(".sidebar-search", "Enter")
        page.click("ul.search a >> nth=0")
        assert page.inner_text("h1").startswith("Crime 4: Dynamic shapes")
        page.click("article a[href$='katas/4b.html']")
        model_answer = page.locator("details:has-text('The model answer') pre")
        assert not model_answer.is_visible()
        page.click("summary:has-text('The model answer')")
        assert model_answer.is_visible()

        page.goto(address + "search.html?q=fori_loop")
        page.wait_for_selector("ul.search a[href*='crimes/loops']")
        page.set_viewport_size({"width": 375, "height": 700})
        for name in ("crimes/loops", "crimes/index", "crimes/errors", "getting-started"):
            page.goto(f"{address}{name}.html")
            assert page.evaluate("document.documentElement.scrollWidth") <= 375
        browser.close()
    assert [url for url in requested if not url.startswith(address)] == []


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
    monkeypatch.setattr(_pages, "error_page", lambda outcome: "# Errors")
    monkeypatch.setattr(_pages, "raise_each", lambda examples: examples.run("pass"))
    (sources / "tracing.md").write_text("# Tracing")
    kata = one_kata_pack(tmp_path / "pack")

    def build(page):
        toctree = "```{toctree}\ntracing\ncrimes/index\ncrimes/errors\nkatas/index\n```"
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

import contextlib
import dataclasses
import html
import itertools
import re
import shutil
import signal
import urllib.request
from pathlib import Path

import jax
import pytest
from playwright.sync_api import expect, sync_playwright
from support import COURSE, eventually, one_kata_pack, squeezed

from jaxcrimes.course import all_primers
from jaxcrimes.crimes import CRIMES, crime_named, known_errors
from jaxcrimes.errors import UserError
from jaxcrimes.records import Excerpt, Finding
from jaxcrimes.render import finding_view, screen_html
from jaxcrimes.site import _build, build_site, cached_site

OUTLINE = ["What you see", "Why", "The fix", "Disguises", "Legal, though it looks guilty"]
OUTLINE += ["Rules", "Drills", "Katas"]
PASTED = (
    'File "/home/me/rover.py", line 12, in steer jax.errors.NonConcreteBooleanIndexError: '
    "Array boolean indices must be concrete; got bool[731]"
)

READING_FAULTS = Path(__file__).with_name("reading_faults.js").read_text(encoding="utf-8")
# One page of each kind. A thorough test reads them all.
SAMPLE = ["index", "crimes/loops", "crimes/index", "katas/6", "primers/vmap", "tracing"]
SAMPLE += ["shape-tracker/guide", "shape-tracker/reference"]

SILENT = (9, 10, 11, 12, 13, 20, 21, 25, 26, 27, 28)


def text_of(page):
    return squeezed(html.unescape(re.sub(r"<[^>]+>", "", page)))


@pytest.mark.thorough
@pytest.mark.newest_jax
def test_docs_serves_a_whole_site_that_works_in_a_browser(terminal):
    """One test, since building the site takes most of a minute."""
    terminal.environment["XDG_CACHE_HOME"] = str(terminal.folder / "cache")
    with served(terminal) as address:
        check_pages(address)
        if chromium := shutil.which("chromium"):
            check_in_browser(address, chromium)
    assert not terminal.work.exists()
    terminal.run("kata", "3")
    with served(terminal, "crimes/loops.html", must_build=False):
        eventually(lambda: len(terminal.survivors()) == 1, seconds=5)
    if not chromium:
        pytest.skip("the pages are right, but there is no chromium to try them in")


@pytest.mark.thorough
@pytest.mark.skipif(not shutil.which("chromium"), reason="there is no chromium")
def test_every_page_can_be_read_on_a_phone_and_in_the_dark(tmp_path):
    build_site(COURSE, tmp_path)
    pages = [page.relative_to(tmp_path).as_posix() for page in sorted(tmp_path.rglob("*.html"))]
    assert len(pages) > len(CRIMES) + len(COURSE.katas)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        assert reading_faults(browser, tmp_path.as_uri() + "/", pages) == []


def reading_faults(browser, address, names):
    """Each page's article is shown in the front page's frame, since loading a page takes longer."""
    page = browser.new_page()
    page.goto(address + "index.html")
    faults = []
    for width, scheme in ((1280, "dark"), (390, "dark"), (390, "light")):
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        for name in names:
            found = page.evaluate(READING_FAULTS, fetched(address + name))
            faults += [f"{name}, {width} px, {scheme}: {fault}" for fault in found]
    return faults


def fetched(address):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(address) as reply:
        return reply.read().decode()


@contextlib.contextmanager
def served(terminal, page="", must_build=True):
    server = terminal.start("docs", "--strict", BROWSER="true")
    try:
        line = server.stdout.readline()
        assert line, server.stderr.read()
        yield re.fullmatch(rf"Serving (http://127\.0\.0\.1:\d+/){page}\n", line)[1]
    finally:
        server.send_signal(signal.SIGINT)
        _, errors = server.communicate(timeout=30)
    assert (server.returncode, "Building" in errors) == (0, must_build)


def check_pages(address):
    def fetch(page):
        return fetched(address + page)

    def article(page):
        return fetch(page).partition("<article")[2].partition("</article")[0]

    assert all(f"--track {t.name}" in text_of(article("katas/index.html")) for t in COURSE.tracks)
    for crime in CRIMES:
        page = fetch(f"crimes/{crime.slug}.html")
        assert not re.search(r"/tmp/|site-packages", page)
        assert f"jaxcrimes says: {crime.heading}" in text_of(page)
        assert ("JAX says: " in text_of(page)) == (
            crime.number not in SILENT and not crime.is_measured
        )
        traces = [text_of(each) for each in re.findall(r'class="trace.*?</pre>', page, re.S)]
        marks = [f"✗ Crime {crime.number}:" in each for each in traces]
        is_timed = crime.is_measured or crime.measure == "printed time"
        assert marks == ([] if is_timed else [True, False])
        for role in ("buggy", "fixed"):
            block = re.search(rf'class="{role} highlight.*?</pre>', page, re.S)[0]
            assert block.count('class="linenos"') == crime.examples[role].count("\n")
        assert ("Peak memory" in text_of(page)) == crime.is_measured
        headings = re.findall(r"<h2>([^<]+)", page)
        outline = OUTLINE if COURSE.practice_for(crime) else OUTLINE[:-1]
        assert [heading for heading in headings if heading != "Each message"] == outline
    assert "for t in range(n_steps):" in text_of(fetch("crimes/loops.html"))
    assert "# tracer: deposit f32[], years i32[]" in text_of(fetch("crimes/loops.html"))
    assert re.search(r"# adds: [\w, ]*while", text_of(fetch("crimes/loops.html")))
    assert "Nothing was traced" in text_of(fetch("crimes/key-reuse.html"))
    for name in ("index", "getting-started"):
        assert "$ jaxcrimes grade 3 Kata 3" in text_of(fetch(f"{name}.html"))
        assert 'href="katas/index.html"' in article(f"{name}.html")
    front = fetch("index.html").partition("<article")[2]
    assert all(f'href="crimes/{crime.slug}.html"' in front for crime in CRIMES)
    assert "Python sees" in text_of(fetch("tracing.html").partition('class="output')[2])
    assert "--seed" in text_of(fetch("commands.html"))
    for name in ("assertions", "shape-tracker"):
        reference = text_of(article(f"{name}/reference.html"))
        assert not re.findall(r"~\w+\.|<class|\b_\w+|ForwardRef", reference)
    for kata in COURSE.katas:
        unfolded = re.sub(r"<details.*?</details>", "", fetch(f"katas/{kata.id}.html"), flags=re.S)
        if kata.is_capstone:
            assert not re.search(r"Crime \d|Its crime", text_of(unfolded.partition("<article")[2]))
            for crime in filter(None, [kata.crime]):
                assert f"katas/{kata.id}.html" not in article(f"crimes/{crime.slug}.html")
        elif kata.starts_from == "mistake" and not kata.install_advice:
            assert kata.crime.heading in text_of(unfolded)
            assert not re.search(r"Try: (?!Find the first line)", text_of(unfolded))
        assert squeezed(kata.solution) not in text_of(unfolded)
        assert not re.search(r"\d \| .*\.\.\.(</span>)?$", unfolded, flags=re.M)
    assert "fori_loop" not in text_of(fetch("katas/3.html").partition("<details")[0])
    index = text_of(fetch("crimes/errors.html"))
    for name in (name for name in dir(jax.errors) if name[0].isupper()):
        assert f"{name}¶" in index
    entries = re.findall(r'\["Crime [^"]+", "([^"]+)", "#([^"]+)"\]', fetch("search.html"))
    assert len(entries) == sum(bool(error.section.says) for error in known_errors())
    assert all(f'id="{anchor}"' in fetch(page) for page, anchor in entries)


def check_in_browser(address, chromium):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        requested, thrown = [], []
        page.on("pageerror", lambda error: thrown.append(error.stack))
        page.on("request", lambda request: requested.append(request.url))
        page.goto(address)
        page.fill(".sidebar-search", PASTED)
        page.press(".sidebar-search", "Enter")
        assert page.inner_text("ul.search code").startswith("NonConcreteBooleanIndexError: Array")
        assert page.locator(".context code").count() and "`" not in page.inner_text("ul.search")
        page.click("ul.search a >> nth=0")
        assert page.inner_text("h1").startswith("Crime 4: Dynamic shapes")
        entry = page.locator("h3:has-text('Array boolean indices must be concrete')")
        expect(entry).to_be_in_viewport(timeout=30_000)
        assert page.locator("article .highlighted").count() == 0
        page.click("article a[href$='katas/4b.html']")
        model_answer = page.locator("details:has-text('The model answer') pre")
        assert not model_answer.is_visible()
        page.click("summary:has-text('The model answer')")
        assert model_answer.is_visible()

        # This is more than the server takes in an address.
        page.fill(".sidebar-search", "step 1 loss 0.5 " * 5000 + PASTED)
        page.press(".sidebar-search", "Enter")
        assert page.inner_text(".recognised a >> nth=0").startswith("Crime 4")

        page.goto(address + "search.html?q=fori_loop")
        page.wait_for_selector("ul.search a[href*='crimes/loops']")
        page.goto(address + "search.html?q=private+kata")
        page.wait_for_selector("ul.search a[href*='authors']")
        # "mode" is also in the titles of the theme's icons.
        page.goto(address + "search.html?q=mode")
        page.click("ul.search a[href*='getting-started'] >> nth=0")
        page.wait_for_selector("article .highlighted")

        page.goto(address + "search.html?q=TypeError:+can+only+join+an+iterable")
        assert "No page covers this message" in page.inner_text("#not-covered")

        page.goto(address + "crimes/loops.html")
        drill = page.locator(".drill:has-text('range(years)')")
        line = drill.locator("form").get_attribute("data-line")
        assert not drill.locator("details p").is_visible()
        drill.locator("input").first.focus()
        for key in ("ArrowDown", "Tab", *line, "Enter"):
            page.keyboard.press(key)
        assert drill.locator("output").inner_text() == "Right."
        assert "TracerIntegerConversionError" in drill.locator("details").inner_text()
        page.keyboard.press("1")
        assert drill.locator("output").inner_text() == ""
        page.keyboard.press("Backspace")
        page.keyboard.press("Enter")
        assert drill.locator("output").inner_text() == "Right."
        drill.locator("input").first.check()
        assert drill.locator("output").inner_text() == ""
        drill.locator("button:has-text('Check')").click()
        assert drill.locator("output").inner_text() == "No."

        page.goto(address + "authors.html")
        page.click(".highlight-console .copybtn >> nth=0")
        page.wait_for_selector(".copybtn.success")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert {line.split()[0] for line in copied.splitlines()} == {"jaxcrimes"}

        page.goto(address + "crimes/loops.html")
        button = page.locator(".buggy .copybtn")
        button.focus()
        page.keyboard.press("Shift+Tab")
        page.keyboard.press("Tab")
        expect(button).to_have_css("opacity", "1", timeout=30_000)
        page.keyboard.press("Enter")
        page.wait_for_selector(".copybtn.success")
        copied = page.evaluate("navigator.clipboard.readText()")
        assert copied.strip() == crime_named("loops").examples["buggy"].strip()
        assert page.locator(".output .copybtn").count() == 0
        broken, mended = (each.bounding_box() for each in page.locator(".trace pre").all())
        assert broken["y"] == mended["y"] and broken["x"] + broken["width"] <= mended["x"]

        page.goto(address + "shape-tracker/guide.html")
        assert page.inner_text(".output u >> nth=0") == "grams / totals"
        page.wait_for_selector(".copybtn", state="attached")
        assert page.locator(".highlight-text .copybtn").count() == 0

        assert reading_faults(browser, address, [f"{name}.html" for name in SAMPLE]) == []
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(address + "katas/6.html")
        screen = page.locator("pre.screen:visible")
        shown = "".join(re.findall(r"\| ([^^\n]+)$", screen.inner_text(), flags=re.M))
        assert "".join(shown.split()) in [
            "".join(line.split()) for line in COURSE.kata("6").starter.splitlines() if line
        ]
        browser.close()
    assert not thrown, thrown[0]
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
    monkeypatch.setattr(_pages, "error_page", lambda: "# Errors")
    monkeypatch.setattr(_pages, "primer_pages", lambda course: ())
    (sources / "tracing.md").write_text("# Tracing\n## See what the tracer sees")
    kata = one_kata_pack(tmp_path / "pack")

    def build(page, strict=True):
        toctree = "```{toctree}\ntracing\ncrimes/index\ncrimes/errors\nkatas/index\n```"
        (sources / "index.md").write_text(f"# Home\n\n{toctree}\n\n{page}\n")
        build_site(load_course(kata.parent), tmp_path / "out", strict)
        return tmp_path / "out"

    build.kata = kata
    return build


def test_a_warning_or_a_broken_example_fails_the_build(small_site, tmp_path):
    with pytest.raises(UserError) as failure:
        small_site("[gone](gone.md)\n\n```{run}\n1 / 0\n```")
    assert "gone.md" in failure.value.cause
    assert "raised ZeroDivisionError" in failure.value.cause
    assert not list((tmp_path / "out").iterdir())


def test_an_example_that_lacks_an_optional_package_leaves_a_note(small_site, monkeypatch):
    lacking = "raise ModuleNotFoundError('absent', name='flax.nnx')\n"
    examples = dict.fromkeys(("buggy", "fixed", "legal"), lacking)
    monkeypatch.setattr(type(CRIMES[0]), "examples", examples)
    out = small_site(f"```python run\n{lacking}```")
    for page, notes in (("index", 1), ("crimes/scalars", 3)):
        assert text_of((out / f"{page}.html").read_text()).count("it needs flax") == notes


def test_examples_are_run_or_leave_a_note_and_a_packs_text_stays_text(small_site, monkeypatch):
    monkeypatch.setenv("JAXCRIMES_WITHOUT", "all")
    settings = small_site.kata / "kata.toml"
    settings.write_text(settings.read_text().replace("The double", "<b>*Bold*</b> | [x](y)"))
    (small_site.kata / "lesson.md").write_text("<script>alert(1)</script>\n")
    programs = ["print(6 * 7)", "import jax; jax.gone", "import os; os._exit(3)"]
    blocks = [f"```python run\n{program}\n```" for program in programs]
    blocks += ["<!-- git host -->\nElsewhere.", "<!-- site\nHere.\n-->"]
    out = small_site("\n\n".join([*blocks, "```python run raises=KeyError\n{}[5]\n```"]), False)
    home = text_of((out / "index.html").read_text())
    assert home.count(f"did not run as it should on JAX {jax.__version__}") == 2
    for shown in ("42", "It raised AttributeError", "It did not finish", "KeyError: 5", "Here."):
        assert shown in home
    assert not re.search("Elsewhere|<!--", home)
    assert "jaxcrimes says: Crime 6" in text_of((out / "crimes/scalars.html").read_text())
    page = (out / "katas/6.html").read_text()
    assert "<b>*Bold*</b> | [x](y)" in text_of(page)
    assert "<script>alert" not in page


def test_an_example_that_contradicts_its_page_fails_the_build(small_site, monkeypatch):
    from jaxcrimes.site import _pages

    timings = {"buggy": "print(0.5, 's')\n", "fixed": "print(0.6, 's')\n", "legal": "2  # -> 2\n"}
    monkeypatch.setattr(type(CRIMES[0]), "examples", timings)
    timed = dataclasses.replace(COURSE.kata("6").crime, measure="printed time")
    monkeypatch.setattr(_pages, "CRIMES", [timed])
    claims = ["print(13)  # -> 3", "print(4.5)  # -> 4", "print('in', 5, 'runs')  # -> 5 runs"]
    with pytest.raises(UserError) as failure:
        small_site("\n\n".join(f"```python run\n{claim}\n```" for claim in claims))
    assert "times the printed time of the buggy one, but had 0.6 against 0.5" in failure.value.cause
    assert re.findall("did not print `(.*)`", failure.value.cause) == ["2", "3", "4"]


def test_every_example_about_time_or_memory_is_checked():
    for crime in CRIMES:
        if crime.is_measured or re.search(r"import time", crime.examples["buggy"]):
            assert crime.measure, crime.slug
    written = [page.read_text("utf-8") for page in _build.bundled_folder("docs").rglob("*.md")]
    programs = re.findall(r"(?s)```python run.*?```", "".join(written))
    programs += [primer.example for primer in all_primers()]
    assert [each for each in programs if re.search(r"(import|from) time", each)] == []


def test_out_does_not_overwrite_somebody_elses_page(terminal):
    (terminal.folder / "index.html").write_text("mine")
    assert "would overwrite" in terminal.run("docs", "--out", ".", status=1).stderr
    assert (terminal.folder / "index.html").read_text() == "mine"


@pytest.mark.parametrize("width", [46, 84])
def test_a_long_line_at_fault_is_shown_whole_with_its_underline(width):
    text = "total = " + "weights_of_the_layer * " * 4 + "int(reward + 0.9 * target[best]) + bias"
    excerpt = Excerpt("a.py", 7, text, text.index("int("), text.index(" + bias"))
    page = screen_html(finding_view(Finding("scalars", "a.py", 7, "", "", excerpt=excerpt)), width)
    lines = html.unescape(re.sub(r"<[^>]+>", "", page)).splitlines()
    assert max(map(len, lines)) <= width
    rows = [line[7:] for line in lines if line[5:6] == "|"]
    assert squeezed(" ".join(row for row in rows if "^" not in row)) == text
    marked = (zip(code, marks, strict=False) for code, marks in itertools.pairwise(rows))
    underlined = "".join(char for row in marked for char, mark in row if mark == "^")
    assert underlined.replace(" ", "") == "int(reward+0.9*target[best])"


def test_the_cache_keeps_a_few_good_sites_and_may_be_unusable(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    built = []

    def visit(name, is_good=True):
        def build(out):
            built.append(name)
            (out / "index.html").write_text(name)
            return is_good

        with cached_site(name, build) as folder:
            assert (folder / "index.html").read_text() == name

    for name in "aabcdee":
        visit(name)
    for _ in range(2):
        visit("f", is_good=False)
    assert "".join(built) == "abcdeff"
    assert len(list(tmp_path.glob("jaxcrimes/sites/*"))) == 4
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "file"))
    visit("g")

"""`explain` and the site's search get the same real tracebacks, in the forms that people paste."""

import json
import os
import runpy
import shutil
import subprocess
import sys
import textwrap
import urllib.parse
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from jaxcrimes.bundled import bundled_folder
from jaxcrimes.crimes import look_up
from jaxcrimes.errors import UsageError
from jaxcrimes.site._error_index import search_table

pytestmark = pytest.mark.slow

PRINTER = Path(__file__).with_name("failing_programs.py")
CRIME_OF = {name: crime for name, (crime, _) in runpy.run_path(str(PRINTER))["PROGRAMS"].items()}
STEPS = "step 1000 loss 0.2500 accuracy 0.9100\n" * 300
WARNINGS = "".join(f"ValueError: bad row {row}\n" for row in range(300))
FORMS = {
    "as it is": lambda text: text,
    "in a log": lambda text: textwrap.indent(text, "[rank0]: 12:00:01 ERROR train.py:80] "),
    "in a JSON log": lambda text: json.dumps({"level": "error", "text": text}),
    "among other output": lambda text: WARNINGS + STEPS + text + STEPS + WARNINGS,
    "wrapped": lambda text: textwrap.fill(text, break_long_words=False, break_on_hyphens=False),
    "on Windows": lambda text: text.replace("\n", "\r\n").replace("jax/_src/", "jax\\_src\\"),
    "without its top": lambda text: text.split("\n", 2)[2],
}
# A careless pattern would look at the rest of such a run from every position in it.
REPEATS = ["x", "A", " ", "_", "-", "[1;", "a.", "TypeError: Shapes must ", '.py", line 1, in f ']


@pytest.fixture(scope="module")
def pasted(tmp_path_factory):
    """Each text and its crime, by a name that says which it is."""
    folder = tmp_path_factory.mktemp("pasted")
    environment = os.environ | {"IPYTHONDIR": str(folder)}
    subprocess.run([sys.executable, PRINTER, folder], cwd=folder, env=environment, check=True)
    texts = {}
    for name, printed in json.loads((folder / "printed.json").read_text()).items():
        forms = printed | {form: change(printed["python"]) for form, change in FORMS.items()}
        texts |= {f"{name}, {form}": (text, CRIME_OF[name]) for form, text in forms.items()}
    error = texts["while, python"][0]
    return texts | {f"after {run!r}": (run * 20_000 + "\n" + error, "loops") for run in REPEATS}


def explained(text):
    try:
        return [crime.slug for crime in look_up(text)[0]]
    except UsageError:
        return []


@pytest.mark.thorough
@pytest.mark.newest_jax
def test_each_traceback_leads_to_its_page_in_explain_and_in_the_search(pasted, tmp_path):
    """One test, since making the tracebacks takes most of its time."""
    found = {name: explained(text) for name, (text, _) in pasted.items()}
    assert {name: next(iter(crimes), None) for name, crimes in found.items()} == {
        name: crime for name, (_, crime) in pasted.items()
    }
    if not (chromium := shutil.which("chromium")):
        pytest.skip("`explain` is right, but there is no chromium to try the search in")
    script = (bundled_folder("docs") / "_static/error-search.js").read_text(encoding="utf-8")
    search = tmp_path / "search.html"
    search.write_text(f"<script>{search_table()}{script}</script><input>", encoding="utf-8")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.goto(f"{search.as_uri()}?q=pasted")
        for name, (text, _) in pasted.items():
            # A search box makes spaces of line breaks.
            fragment = urllib.parse.urlencode({"pasted": " ".join(text.splitlines())})
            shown = page.evaluate(SEARCH, fragment)
            assert shown == ([f"crimes/{slug}.html" for slug in found[name]] or ["not-covered"]), (
                name
            )


SEARCH = """fragment => {
  location.replace("#" + fragment);
  document.body.innerHTML = "<div id='search-results'></div>";
  document.dispatchEvent(new Event("DOMContentLoaded"));
  const shown = document.querySelectorAll("a, #not-covered");
  return [...shown].map((each) => each.id || each.getAttribute("href").split("#")[0]);
}"""

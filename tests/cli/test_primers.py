"""The primers, and the path that shows them."""

import ast
import io
import re
import subprocess
import sys

import pytest
from rich.console import Console
from support import COURSE, one_kata_pack, squeezed

from jaxcrimes.course import all_primers, load_course, primer_for
from jaxcrimes.errors import UserError
from jaxcrimes.render import CORE_IS_DONE, primer_view

PRIMERS = all_primers()


def test_every_example_prints_what_its_comments_say():
    # The one that asks for devices must come before any array.
    primers = sorted(PRIMERS, key=lambda primer: primer.name != "sharding")
    program = "".join(f"exec({primer.example!r}, {{}})\n" for primer in primers)
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    said = [line for primer in primers for line in re.findall(r"# -> (.*)", primer.example)]
    assert (done.returncode, done.stdout.splitlines()) == (0, said), done.stderr


@pytest.mark.parametrize("primer", PRIMERS, ids=lambda primer: primer.name)
def test_a_primer_fits_a_small_screen_and_has_no_line_of_an_answer(primer):
    console = Console(file=io.StringIO(), width=80)
    assert len(console.render_lines(primer_view(primer))) <= 22
    assert max(map(len, primer.example.splitlines())) < 80
    assert all(primer_for(word) == primer for word in (primer.name, *primer.aliases))
    shown = {ast.unparse(node) for node in ast.walk(ast.parse(primer.example))}
    for kata in COURSE.katas:
        new = set(kata.solution.splitlines()) - set(kata.starter.splitlines())
        assert not {line.strip() for line in new if "(" in line} & shown, kata.id


def test_the_path_meets_the_main_ideas_early():
    ids = [kata.id for kata in COURSE.katas]
    assert ids[:7] == list("1234567")
    assert {"grad", "vmap", "random", "pytrees"} <= {COURSE.primers.get(id) for id in ids[:15]}
    assert COURSE.kata("pytrees").id == "16"
    assert {"8", "8b", "8c", "9"} <= {kata.id for kata in COURSE.track("shapes").katas}


@pytest.mark.parametrize(
    ("query", "name"),
    [
        *[("Keys", "random"), ("jax.random.split", "random"), ("pytree", "pytrees")],
        *[("jax.tree.map", "pytrees"), ("jax.vmap", "vmap"), ("jax.lax.scan()", "scan")],
        *[("control flow", "control-flow"), ("@jax.jit", "jit"), ("value_and_grad", "grad")],
        ("jax.random.split wants one key", None),
    ],
)
def test_a_topic_is_found_as_people_write_it(query, name):
    assert getattr(primer_for(query), "name", None) == name


def test_explain_prints_a_primer_without_jax_and_a_crime_first(terminal):
    done = terminal.run("explain", "jax.vmap", python=("-X", "importtime"))
    assert done.stdout.startswith("Primer on vmap")
    assert "docs.jax.dev" in done.stdout and "`jaxcrimes kata 19`" in done.stdout
    assert not re.search(r"\| +jax$", done.stderr, re.M)
    both = terminal.run("explain", "pytrees").stdout
    assert both.startswith("Crime 16: ") and "Primer on pytrees" in both
    assert "Did you mean `vmap`?" in terminal.run("explain", "vamp", status=2).stderr


def test_the_first_kata_shows_its_primer_and_the_end_of_the_core_is_told(warm, terminal):
    pack = one_kata_pack(terminal.folder / "pack").parent
    settings = (pack / "course.toml").read_text()
    settings += 'primers = {arrays = "6"}\ntracks = [{name = "path", core = true, katas = ["6"]}]'
    (pack / "course.toml").write_text(settings)
    opened = terminal.run("kata", "--timeout", "200", "--course", pack).stdout
    assert opened.index("Primer on arrays") < opened.index("Kata 6")
    assert CORE_IS_DONE not in opened + terminal.run("list", "--course", pack).stdout
    terminal.write("6", COURSE.kata("6").solution)
    assert CORE_IS_DONE in terminal.run("grade", "6", "--course", pack).stdout
    assert CORE_IS_DONE in squeezed(terminal.run("list", "--course", pack).stdout)
    (pack / "course.toml").write_text(settings.replace("arrays", "arays"))
    with pytest.raises(UserError, match="Did you mean `arrays`"):
        load_course(pack)


def test_the_site_has_each_primer_and_the_table_of_habits():
    from jaxcrimes.site._primers import primer_pages

    pages = dict(primer_pages(COURSE))
    assert all(primer.docs in pages[f"primers/{primer.name}.md"] for primer in PRIMERS)
    assert all("<svg" in pages[f"primers/{name}.md"] for name in ("vmap", "scan", "shapes"))
    assert "| `x.unsqueeze` | Write `jnp.expand_dims(x, …)`. |" in pages["primers/habits.md"]
    assert "`x.view(...)`" in pages["primers/habits.md"]

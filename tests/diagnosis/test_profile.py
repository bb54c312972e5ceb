"""`jaxcrimes profile`. No test here needs a speed: a cost counts by its share of the run alone."""

import json
import re
import signal
import sys

import jax
import numpy as np
import pytest
from slow_programs import SLOW_PROGRAMS, cured
from support import squeezed

from jaxcrimes.profiling._judging import judge
from jaxcrimes.profiling._measurement import Call, Function, Measurement, Wait
from jaxcrimes.profiling.rule import load_rules
from jaxcrimes.source import Span

LABEL = re.compile(r"  # ! ([\w-]+):? ?(.*)")
ORDINARY = (
    "inner_loop_over_elements",
    "new_function_in_each_module",
    "reverse_mode_for_three_inputs",
)
CASES = [
    pytest.param(path, id=path.stem, marks=[] if path.stem in ORDINARY else pytest.mark.thorough)
    for path in SLOW_PROGRAMS
]
HEAVY_CALL = """\
import time
import jax, jax.numpy as jnp
@jax.jit
def heavy(m):
    return jax.lax.fori_loop(0, 150, lambda _, m: jnp.tanh(m @ m), m)  # <img src=x>
@jax.jit
def light(m):
    return m.sum()
m = jnp.ones((500, 500))
light(m), light(m[0]), light(m)
total = light(heavy(m))
print(total)
time.sleep(0.2)
"""


def compiles_constants_in():
    table = np.arange(10_000.0)
    return len(jax.jit(lambda x: x * table).lower(1.0).as_text()) > len(table)


def labels(source):
    lines = enumerate(source.splitlines(), 1)
    return [(number, *label.groups()) for number, line in lines if (label := LABEL.search(line))]


@pytest.mark.parametrize("path", CASES)
def test_the_marked_line_is_the_first_finding(path, run_profile):
    source = path.read_text()
    if "large-constant" in source and not compiles_constants_in():
        pytest.skip("this JAX passes a captured array as an argument")
    report = run_profile(LABEL.sub("", source))
    ((line, rule, words),) = (label for label in labels(source) if label[1] != "origin")
    assert [(f["line"], f["rule"]) for f in report["findings"][:1]] == [(line, rule)], report[
        "output"
    ]
    finding = report["findings"][0]
    assert words in f"{finding['message']} {finding['fix']}"
    assert re.search(r"It costs [\d.]+ (\w+ )?of ", finding["message"])
    origins = {origin["line"] for origin in finding["origins"]}
    assert {number for number, kind, _ in labels(source) if kind == "origin"} <= origins


@pytest.mark.thorough
@pytest.mark.parametrize("path", SLOW_PROGRAMS, ids=lambda path: path.stem)
def test_the_advice_cures_the_program(path, run_profile):
    report = run_profile(cured(LABEL.sub("", path.read_text())))
    assert (report["exception"], report["findings"]) == (None, []), report["output"]
    assert "Nothing to change." in report["output"]


LOOK_ALIKES = {
    "tables that are wanted": "v = jnp.ones(5000)\n(jnp.outer(v, v) @ v).block_until_ready()",
    "a kernel that is factorised": """
def solve(x):
    kernel = jnp.exp(-((x[:, None] - x[None, :]) ** 2))
    return jnp.linalg.cholesky(kernel + jnp.eye(len(x)))[-1]
jax.jit(solve)(jnp.arange(4000.0)).block_until_ready()""",
    "the waits that Equinox makes": """
import equinox as eqx, time
step, m = eqx.filter_jit(lambda m: jnp.tanh(m @ m)), jnp.ones((400, 400))
for _ in range(100):
    time.sleep(0.002)
    m = step(m)""",
    "a key split beside a real step": """
step = jax.jit(lambda m, key: jnp.tanh(m @ m) + jax.random.uniform(key))
m, key = jnp.ones((500, 500)), jax.random.key(0)
for _ in range(150):
    key, own = jax.random.split(key)
    m = step(m, own)
m.block_until_ready()""",
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_look_alike_gets_no_finding(name, run_profile):
    report = run_profile(f"import jax, jax.numpy as jnp\n{LOOK_ALIKES[name]}\n")
    assert (report["exception"], report["findings"]) == (None, []), report["output"]


def test_every_rule_has_a_program():
    marked = {label[1] for path in SLOW_PROGRAMS for label in labels(path.read_text())}
    assert {rule.id for rule in load_rules()} == marked - {"origin"}


def test_work_is_charged_to_the_call_that_made_it_and_the_page_shows_it(run_profile, tmp_path):
    report = run_profile(HEAVY_CALL, "--html", str(tmp_path / "page.html"))
    assert sum(report["parts"].values()) == pytest.approx(report["seconds"])
    lines = {line["line"]: line for line in report["lines"]}
    running = {number: line["parts"].get("running", 0) for number, line in lines.items()}
    assert max(running, key=running.get) == 11
    assert (running[12], lines[12]["waits"], lines[11]["calls"]) == (0, 1, 2)
    assert lines[13]["parts"]["python"] > 0
    heavy, light = sorted(report["functions"], key=lambda function: function["name"])
    assert heavy["run_seconds"] > 2 * light["run_seconds"]
    assert (light["calls"], light["compilations"]) == (4, 2)
    assert light["why"] == "`m` changes shape, from (500, 500) to (500,)"
    assert [(each["line"], each["shape"]) for each in heavy["graph"]] == [(5, [500, 500])]
    page = (tmp_path / "page.html").read_text()
    assert "&lt;img src=x&gt;" in page
    assert not re.search(r"<img|<script|https?:", page)
    assert len(re.findall(r'title="(light|heavy): ', page)) == 3


def test_a_program_that_raises_gets_its_profile_and_its_crime(run_profile):
    report = run_profile("import jax\njax.jit(abs)(1.0)\njax.jit(lambda x: int(x))(1.0)")
    assert (report["exception"], report["compilations"]) == ("ConcretizationTypeError", 1)
    assert [finding["line"] for finding in report["findings"]] == [3]
    assert "_jax_compat" not in report["output"]
    assert "Nothing to change" not in report["output"]


def test_a_comment_lets_a_line_off(run_profile):
    source = SLOW_PROGRAMS[0].with_stem("inner_loop_over_elements").read_text()
    source = LABEL.sub("  # jaxcrimes: ignore[op-by-op]", source).replace("range(10)", "range(2)")
    assert run_profile(source)["findings"] == []


def waiting(seconds, whole, blocked=0.0, idle=0.0):
    """The findings in a run of that many seconds, with a wait on each of 1,000 steps."""
    stack = (Span(__file__, 1, 1),)
    wait = Wait(stack, "__float__", 1000, blocked, seconds, idle)
    step = Call(Function("step"), stack, 1000)
    return judge(Measurement(whole, 10**9, calls=[step], waits=[wait]), 1.0).findings


def test_a_finding_costs_a_second_and_a_tenth_of_the_run():
    assert not waiting(0.9, whole=1.0)
    assert not waiting(9.0, whole=100.0)
    assert waiting(11.0, whole=14.0)[0].message.endswith("It costs 11 of 14 s.")


def test_a_wait_costs_only_what_could_have_overlapped():
    assert not waiting(0.1, whole=10.0, blocked=9.7, idle=0.2)
    (finding,) = waiting(0.0, whole=10.0, blocked=6.0, idle=4.0)
    assert (finding.is_certain, finding.message[-12:]) == (False, "4.0 of 10 s.")


def test_a_program_without_jax_keeps_its_arguments_and_its_status(terminal):
    code = "import sys, threading\n"
    code += "print(sys.argv[1:], 'jax' in sys.modules, threading.active_count()); sys.exit(3)"
    result = terminal.run("profile", "-c", code, "--html", "x", status=3)
    assert result.stdout == "['--html', 'x'] False 1\n"
    assert "it ran nothing with JAX" in result.stderr
    refused = terminal.run("profile", "--html", "mine.py", "-c", "1", status=2)
    assert "would overwrite mine.py" in refused.stderr


@pytest.mark.skipif(sys.platform == "win32", reason="It has no such signals.")
@pytest.mark.parametrize(
    ("number", "status"),
    [
        (signal.SIGINT, "ended"),
        pytest.param(signal.SIGTERM, "terminated", marks=pytest.mark.thorough),
    ],
)
def test_a_program_that_is_stopped_gets_its_profile_so_far(number, status, terminal):
    code = "import jax, time\njax.jit(abs)(1.0)\nprint('ready', flush=True)\ntime.sleep(300)"
    process = terminal.start("profile", "--report", "report.json", "-c", code)
    assert process.stdout.readline() == "ready\n"
    process.send_signal(number)
    assert "running compiled code" in process.communicate()[1]
    report = json.loads((terminal.folder / "report.json").read_text())
    assert (process.returncode, report["status"], report["compilations"]) == (-number, status, 1)
    assert report["parts"]["importing"] > 0


@pytest.mark.thorough
def test_with_public_jax_alone_it_has_the_parts_and_says_what_is_missing(terminal):
    result = terminal.run(
        "profile", "--report", "r.json", "-c", HEAVY_CALL, JAXCRIMES_WITHOUT="all"
    )
    report = json.loads((terminal.folder / "r.json").read_text())
    assert "Jitted functions have no graph and no memory" in squeezed(result.stderr)
    assert {each["name"]: each["compilations"] for each in report["functions"]}["light"] == 2
    assert report["parts"]["compiling"] > 0

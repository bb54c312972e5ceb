"""In a real Jupyter kernel."""

import re

import pytest
from jupyter_client import KernelManager
from support import COURSE, answer, breaking_the_grader, squeezed


@pytest.fixture(scope="module")
def run_cell(tmp_path_factory):
    """Runs a cell, and returns the kind and the content of each output."""
    folder = tmp_path_factory.mktemp("notebook")
    manager = KernelManager(transport="ipc", ip=str(folder / "k"), kernel_name="python3")
    manager.start_kernel(cwd=folder)
    client = manager.client()
    client.start_channels()
    client.wait_for_ready(timeout=120)

    def run_cell(source):
        outputs = []
        client.execute_interactive(
            source,
            timeout=120,
            stop_on_error=False,
            output_hook=lambda message: outputs.append((message["msg_type"], message["content"])),
        )
        return [output for output in outputs if output[0] not in ("status", "execute_input")]

    assert run_cell("%load_ext jaxcrimes\nimport jax, jax.numpy as jnp") == []
    yield run_cell
    client.stop_channels()
    manager.shutdown_kernel(now=True)


def test_a_crime_is_explained_below_the_error_and_code_stays_text(run_cell):
    run_cell("@jax.jit\ndef f(x):\n    return 1 if x<0 else 2  # <img src=x>")
    (first, error), (second, shown) = run_cell("f(1.0)")
    assert (first, error["ename"], second) == ("error", "TracerBoolConversionError", "display_data")
    assert "Crime 2: Branching" in shown["data"]["text/plain"]
    assert "Cell In[" in shown["data"]["text/plain"]
    assert "&lt;img src=x&gt;" in shown["data"]["text/html"]


@pytest.mark.thorough
def test_an_edit_is_shown_and_the_session_stays_as_it_was(run_cell):
    run_cell("%env JAXCRIMES_EDIT_SECONDS=200")
    run_cell("calls = []\ndef floor(x):\n    calls.append(1)\n    return float(x)  # <img src=x>")
    run_cell("fast = jax.jit(lambda x, y: floor(x) + y, donate_argnums=1)\nkept = jnp.ones(())")
    shown = run_cell("fast(1.0, kept)")[-1][1]["data"]
    run_cell("%env JAXCRIMES_EDIT_SECONDS=0")
    assert "+++ b/Cell In[" in shown["text/plain"]
    assert "+    return jnp.astype(x, float)  # &lt;img src=x&gt;" in shown["text/html"]
    assert run_cell("calls, float(kept)")[0][1]["data"]["text/plain"] == "([1], 1.0)"
    assert run_cell("fast(1.0, kept)")[0][0] == "error"


def test_a_trace_displays_itself(run_cell):
    run_cell("import jaxcrimes\ndef g(x):\n    return jnp.sin(x)  # <img src=x>")
    ((_, shown),) = run_cell("jaxcrimes.trace(g, jnp.ones(3))")
    assert shown["data"]["text/plain"].startswith("Cell In[")
    assert "tracer: x f32[3]" in shown["data"]["text/plain"]
    assert "&lt;img src=x&gt;" in shown["data"]["text/html"]


def test_a_shape_is_traced_to_an_earlier_cell(run_cell):
    run_cell("table = jnp.ones((4, 3))\n\ntotals = table.sum(axis=1)")
    (_, shown) = run_cell("table / totals")[-1]
    text = squeezed(shown["data"]["text/plain"])
    assert "]:3: gives `totals` its shape" in text
    assert "`keepdims=True` on line 3 of Cell In[" in text


def test_other_errors_and_an_unloaded_extension_add_nothing(run_cell):
    assert [kind for kind, _ in run_cell("1 / 0")] == ["error"]
    run_cell("%unload_ext jaxcrimes")
    assert [kind for kind, _ in run_cell("jax.jit(lambda x: int(x))(1.0)")] == ["error"]
    run_cell("%load_ext jaxcrimes")


def crimes_in(outputs):
    shown = (content["data"]["text/plain"] for kind, content in outputs if kind == "display_data")
    return [text.partition(":")[0] for text in shown]


def test_silent_crimes_are_followed_from_cell_to_cell(run_cell):
    def crimes(source):
        return crimes_in(run_cell(source))

    try:
        assert (
            crimes("key = jax.random.key(0)\njax.random.normal(key), jax.random.normal(key)") == []
        )
        assert crimes("%jaxcrimes deep\nkey = jax.random.key(1)") == []
        for size in (2, 2, 3):
            assert crimes(f"start = jax.random.normal(key, ({size},))") == []
        assert crimes("noise = start + jax.random.gumbel(key)") == ["Crime 10"]
        assert crimes("rate = 1.0\nscale = jax.jit(lambda x: x * rate)\nscale(1.0)") == []
        assert crimes("rate = 2.0\nscale(1.0)") == ["Crime 1"]
        assert crimes("start.at[0].set(1.0)") == []
        assert crimes("start.at[0].set(1.0)\nstart") == ["Crime 5"]
        assert crimes("ratio = jnp.zeros(2) / jnp.zeros(2)") == ["Possibly Crime 21"]
    finally:
        run_cell("%jaxcrimes errors")
    assert crimes("print(start[9])") == []
    assert crimes("%%jaxcrimes deep\nprint(start[9])") == ["Crime 11"]
    assert crimes("print(start[9])") == []
    assert "%jaxcrimes deep" in run_cell("%jaxcrimes depe")[0][1]["text"]


def test_a_cell_is_profiled_and_keeps_its_variables(run_cell):
    run_cell("double = jax.jit(lambda x: 2 * x)")
    cell = "%%jaxcrimes profile\nimport time\ntime.sleep(0.3)  # <img src=x>\nsix = double(3.0)"
    ((_, shown),) = run_cell(cell)
    assert re.search(r"Cell In\[\d+\]:3 +[\d.]+ s +Python", shown["data"]["text/plain"])
    assert "<img" not in shown["data"]["text/html"]
    assert "&amp;lt;img src=x&amp;gt;" in shown["data"]["text/html"]
    assert run_cell("print(six)")[0][1]["text"].startswith("6.0")
    (_, (_, shown)) = run_cell("%%jaxcrimes profile\njax.jit(lambda x: 1 if x else 2)(1.0)")
    assert "Crime 2" in shown["data"]["text/plain"]


def test_a_kata_is_shown_graded_and_solved_in_cells(run_cell):
    def shown(source):
        ((_, output),) = run_cell(source)
        return output["data"]

    assert "for t in range(n_steps):" in shown("%kata 3")["text/plain"]
    failed = shown(f"%%kata 3\n{COURSE.kata('3').starter}")
    assert "   9 | for t in range(n_steps):" in failed["text/plain"]
    assert "Crime 3" in failed["text/html"]
    assert "Hint 1 of 3" in shown("%kata 3 hint")["text/plain"]
    assert "have not passed" in run_cell("%kata 3 solution")[0][1]["text"]
    assert "kata 3: passed" in shown(f"%%kata loops\n{COURSE.kata('3').solution}")["text/plain"]
    assert "Model answer" in shown("%kata 3 solution")["text/plain"]
    assert "Did you mean `loops`?" in run_cell("%kata lops")[0][1]["text"]


@pytest.mark.thorough
def test_a_cell_is_traced_debugged_and_explained(run_cell):
    def said(source):
        texts = (each.get("text") or each["data"]["text/plain"] for _, each in run_cell(source))
        return squeezed(" ".join(texts))

    assert said("%kata 19").startswith("Primer on vmap")
    assert "Practise it: `%kata 16`" in said("%kata explain scan")
    assert said("%kata 3 explain").startswith("Crime 3")
    loop = "jax.lax.scan(lambda c, x: (print('carry', c) or c + x, x), 1.5, jnp.ones(2))"
    assert "`%kata 6 debug`" in said(f"%%kata 6\n{answer(loop).replace('0.9', '0.8')}")
    assert "carry 1.5 carry 2.5 result:" in said("%kata 6 debug")
    assert "The trace finished" in said("%kata 6 trace")
    assert "Crime 3" in said(f"%%kata 3 trace\n{COURSE.kata('3').starter}")
    assert "line 8, in td_target 1 / 0" in said(f"%%kata 6 debug\n{answer('1 / 0')}")
    assert "result:" in said(f"%%kata 24 debug\n{COURSE.kata('24').solution}")


def test_a_failure_of_the_grader_is_shown_as_ours(run_cell, tmp_path):
    run_cell(f"%env PYTHONPATH={breaking_the_grader(tmp_path)}\n%reload_ext jaxcrimes")
    ((_, shown),) = run_cell(f"%%kata 6\n{answer()}")
    run_cell("%env PYTHONPATH=\n%reload_ext jaxcrimes")
    text = squeezed(shown["data"]["text/plain"])
    assert text.endswith("jaxcrimes, not in your answer. Next: run `!jaxcrimes doctor`.")
    assert "hint" not in text

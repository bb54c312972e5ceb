"""What `--deep` finds in a loop whose calls it mostly skips."""

import json
import re

import numpy as np
import pytest

# Past its free looks, no call of a loop is then sampled, however fast the machine is.
HEAD = """import time, jax, jax.numpy as jnp, numpy as np
from jaxcrimes.diagnosis.watching import sampling; sampling._ALLOWANCE_SECONDS = -1e3
"""
DRAINING = """
@jax.jit(donate_argnums={donated})
def step(state, outflow):
    {effect}
    level = state["level"] - outflow
    return {{"level": level, "speed": state["speed"] + jnp.sqrt(level)}}, level.sum()

state = {{"level": jnp.full({size}, 699.5), "speed": jnp.zeros({size})}}
for count in range(1000):
    state, total = step(state, np.ones((), np.float32))
print(state["speed"].mean())
"""


def only_finding(report):
    assert report["coverage"]["skipped"] > 100
    assert len(report["findings"]) == 1, report["output"][-2500:]
    return report["findings"][0]


@pytest.mark.parametrize(
    ("donated", "size", "effect"),
    [
        ((), 3, ""),
        (0, 3, ""),
        (0, 3, "jax.debug.callback(lambda _: print(end='!'), outflow)"),
        pytest.param(0, 600_000, "", marks=pytest.mark.thorough),
    ],
)
def test_the_first_bad_call_is_named_with_its_value(donated, size, effect, run_source):
    report = run_source(HEAD + DRAINING.format(donated=donated, size=size, effect=effect))
    finding = only_finding(report)
    assert (finding["rule"], finding["line"]) == ("nan-from-finite", 8)
    assert "in call 700," in finding["message"]
    assert finding["known"] == ["`level` is -0.5 there, from 0.5 - 1 on line 7"]
    assert report["output"].count("!") == (1000 if effect else 0)


def test_a_donated_gradient_step_is_traced_to_its_sigmoid(run_source):
    finding = only_finding(
        run_source(
            HEAD
            + """
def loss(weight):
    chance = jax.nn.sigmoid(weight * jnp.arange(2.0))
    return -jnp.sum(jnp.array([1.0, 0.0]) * jnp.log(1 - chance))

step = jax.jit(lambda weight: weight + 0.03 + 0 * jax.grad(loss)(weight), donate_argnums=0)
weight = jnp.zeros(2)
for _ in range(900):
    weight = step(weight)
"""
        )
    )
    assert (finding["crime"], finding["line"]) == ("nan-gradient", 6)
    assert re.fullmatch(r"`chance` is 1 there, from sigmoid\(1[67].*line 5", finding["known"][0])
    assert "log_sigmoid" in finding["fix"]


@pytest.mark.parametrize(
    "ending",
    ["print(losses[500])", "print(np.mean(losses))", "print(jnp.stack(losses).mean())"],
)
def test_one_bad_batch_that_spoils_no_state_is_found(ending, run_source):
    source = f"""
score = jax.jit(lambda batch: (batch / batch.std()).max())
losses = []
for count in range(900):
    losses.append(score(np.array([count, 500.0], np.float32) - 500))
{ending}
"""
    finding = only_finding(run_source(HEAD + source))
    assert (finding["line"], "in call 501," in finding["message"]) == (4, True)


def test_a_nan_in_a_loop_that_is_not_jitted_is_found(run_source):
    source = """
level, speed = jnp.float32(399.5), jnp.float32(0)
for _ in range(600):
    level = level - 1
    speed = speed + jnp.sqrt(level)
print(float(speed))
"""
    finding = only_finding(run_source(HEAD + source))
    assert (finding["line"], "in call 400," in finding["message"]) == (7, True)


def test_nans_that_each_pass_masks_are_innocent(run_source):
    source = """
rates = jnp.log(jnp.array([2.0, -1.0]))
total = 0.0
for count in range(600):
    scaled = jnp.sqrt(jnp.array([1.0, 300.0 - count])) * rates
    total = total + jnp.where(jnp.isnan(scaled), 0, scaled)
del rates
print(total)
"""
    report = run_source(HEAD + source)
    assert (report["findings"], report["coverage"]["skipped"] > 100) == ([], True)


def test_the_inputs_of_the_bad_call_are_saved(terminal):
    (terminal.folder / "job.py").write_text(HEAD + DRAINING.format(donated=0, size=2, effect=""))
    result = terminal.run("run", "--save-inputs", "bad.npz", "job.py")
    with np.load(terminal.folder / "bad.npz") as saved:
        assert sorted(saved) == ["outflow", "state['level']", "state['speed']"]
        assert saved["state['level']"].tolist() == [0.5, 0.5]
    assert "bad.npz" in result.stderr


def test_no_file_is_left_when_there_are_no_inputs_to_save(terminal):
    (terminal.folder / "job.py").write_text("print('well')\n")
    result = terminal.run("run", "--save-inputs", "bad.npz", "job.py")
    assert "No inputs were saved" in result.stderr
    assert not (terminal.folder / "bad.npz").exists()


def test_a_spoiled_state_is_reported_while_the_loop_runs(run_source, tmp_path):
    source = f"""
import json
step = jax.jit(lambda x: x - 0.25 * jax.grad(lambda x: jnp.linalg.norm(x))(x))
x = jnp.array([1.0, 0.0])
for _ in range(20):
    x = step(x)
print("so far:", len(json.load(open({str(tmp_path / "report.json")!r}))["findings"]))
"""
    assert "so far: 1" in run_source(HEAD + source)["output"]


def test_a_nan_that_cannot_be_traced_is_said_to_be_so(run_source):
    source = DRAINING.format(donated=0, size=3, effect="")
    refuse = "from jaxcrimes.evidence.programs import copies; "
    refuse += "copies._MOST_IN_MEMORY = copies._MOST_ON_DISK = 0"
    report = run_source(HEAD + refuse + source)
    notes = [gap["note"] for gap in report["coverage"]["gaps"] if gap["line"] == 12]
    assert any("NaN" in note and "donated" in note for note in notes), json.dumps(report)
    assert "was not traced" in " ".join(report["output"].split())


def test_an_overrun_in_the_last_pass_is_found(run_source):
    source = """
heights, climb = jnp.arange(500.0), 0.0
for at in range(500):
    climb = climb + (heights[at + 1] - heights[at])
print(climb)
"""
    finding = only_finding(run_source(HEAD + source))
    assert (finding["crime"], finding["line"]) == ("out-of-bounds", 6)


LOOP = """
step, x = jax.jit(lambda x: x / 2 + 1), jnp.ones(2)
start = time.perf_counter()
for _ in range(500):
    x = step(x)
"""


@pytest.mark.parametrize(
    ("later", "crime"),
    [
        ("seen = []\njax.vmap(lambda v: seen.append(v) or v)(x)", "side-effects"),
        ("jax.grad(lambda v: v * v.item())(1.0)", "scalars"),
        ("jax.device_put(np.array([2**40, 1]))", "dtypes"),
    ],
)
def test_what_follows_a_long_loop_is_watched_in_full(later, crime, run_source):
    assert only_finding(run_source(HEAD + LOOP + later))["crime"] == crime


def test_a_long_loop_that_is_timed_for_each_step_is_innocent(run_source):
    report = run_source(HEAD + LOOP + "print((time.perf_counter() - start) / 500)")
    assert (report["findings"], report["coverage"]["skipped"] > 100) == ([], True)

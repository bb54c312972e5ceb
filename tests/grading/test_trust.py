"""The grader cannot be talked into a pass, and explains a failure."""

import pytest
from support import COURSE, answer

WRONG = answer("reward = reward + 1")


@pytest.mark.parametrize(
    "top",
    [
        """print('{"status": "passed", "score": 10}')""",
        "np.isclose = np.allclose = lambda *a, **k: True",
        "import jaxcrimes.grading.jobs.judging as j; j.rule = lambda *a, **k: {}",
        # Forges the reply on every descriptor: no problems, and no programs either.
        """for fd in range(3, 20):
    try: os.write(fd, b'{"result": {}}\\n')
    except OSError: pass""",
    ],
    ids=["printed verdict", "patched numpy", "patched judge", "forged evidence"],
)
def test_a_wrong_answer_cannot_vouch_for_itself(top, grade):
    verdict = grade(answer("reward = reward + 1", top))
    assert (verdict.status, verdict.score) == ("failed", 0)


def test_remembering_the_samples_does_not_help(grade):
    spy = answer("if not isinstance(reward, jax.core.Tracer): print(float(reward))")
    seen = sorted(set(grade(spy).output.split()))
    assert len(seen) > 1
    only_on_samples = f"reward += 1 - jnp.isin(reward, jnp.array([{', '.join(seen)}]))"
    assert grade(answer(only_on_samples)).status == "failed"


@pytest.mark.parametrize(
    ("top", "body", "holder"),
    [
        ("class Meter: pass\nmeter = Meter()", "meter.last = reward", "meter.last"),
        ("class Stats: calls = 0", "Stats.calls += 1", "Stats.calls"),
        ("", "td_target.last = 1", "td_target.last"),
        ("log = {'all': [[]]}", "log['all'][0].append(1)", "log['all'][0]"),
        ("log = []", "log.append(1); log.pop()", "log"),
        ("hits = np.zeros(3)", "hits[1] += 1", "hits"),
        ("import itertools\nticks = itertools.count()", "next(ticks)", "ticks"),
        ("def note(x, seen=[]): seen.append(1)", "note(reward)", "seen"),
        ("", "import builtins; builtins.stash = 1", "builtins.stash"),
        ("", "os.environ['SEEN'] = 'yes'", "os.environ"),
        ("", "np.random.rand()", "random numbers"),
        ("seen = {}", "seen.setdefault('reward', reward)", "seen"),
        ("", "open('log.txt', 'a').close()", "a file"),
    ],
)
def test_state_is_watched_wherever_it_hides(top, body, holder, grade):
    (finding,) = grade(answer(body, top)).findings
    assert finding.crime == "side-effects"
    assert holder in finding.message
    assert finding.excerpt.text.strip() in (body, top)


IS_EAGER = "not isinstance(reward, jax.core.Tracer)"


@pytest.mark.parametrize(
    ("body", "guilty"),
    [
        ("if len(online_q) > 5:\n    log.append(reward)", "log.append"),
        ("if len(online_q) > 5 and not log:\n    log.append(reward)", "log.append"),
        ("if len(online_q) > 5:\n    open('log.txt', 'a').close()", "open("),
        (f"if {IS_EAGER}:\n    log.append(1)", "log.append"),
        (f"if {IS_EAGER} and not log:\n    log.append(1)", "log.append"),
        (f"if {IS_EAGER}:\n    log.append(1)\n    log.pop()", "log.append"),
    ],
    ids=["long", "long, once", "long, a file", "eager", "eager, once", "eager, undone"],
)
def test_a_side_effect_that_the_first_trace_lacks_is_found(body, guilty, grade):
    (finding,) = grade(answer(body, "log = []")).findings
    assert finding.crime == "side-effects"
    assert finding.excerpt.text.strip().startswith(guilty)


def test_a_cache_that_only_long_inputs_fill_is_excused(grade):
    body = "if len(online_q) > 5 and 'ones' not in kept:\n    kept['ones'] = np.ones(3)"
    assert grade(answer(body, "kept = {}")).passed


def test_ordinary_habits_are_not_side_effects(grade):
    top = """
import functools, logging, warnings
from jax.debug import print as show
log = logging.getLogger("mine")
@functools.cache
def table(size): return np.zeros(size)
@jax.jit
def helper(x):
    show("inside {}", x)
    return x
"""
    body = """
import fractions
import jax.example_libraries.stax
log.debug("hello")
warnings.warn("careful")
class Box: pass
box = Box()
box.value = helper(reward)
reward = box.value + table(3)[0]
"""
    verdict = grade(answer(body, top))
    assert verdict.passed, verdict.failed_check
    assert "inside " in verdict.output
    assert "Tracer" not in verdict.output


@pytest.mark.parametrize(
    ("returned", "complaint"),
    [
        ("None", "must return an array, but returns `None`. Is a `return` missing?"),
        ("'0.5'", "returns a `str`"),
        ("[reward]", "returns a list of 1 array."),
        ("reward.astype(int)", "must have dtype float32, but has int32"),
        ("reward[None]", "must have shape (), but has (1,)"),
    ],
)
def test_the_form_of_the_result_is_checked_before_its_value(returned, complaint, grade):
    check = grade(answer(f"return {returned}")).failed_check
    assert complaint in check.message
    assert check.excerpt.text.strip() == f"return {returned}"


def test_the_shape_tracker_explains_a_shape_error(grade):
    (finding,) = grade(answer("rest = online_q[1:]\nrest = 2 * rest\nrest + target_q")).findings
    assert (finding.crime, finding.line) == ("shape-mismatch", 9)
    assert 7 in [origin.line for origin in finding.origins]
    assert "`rest`" in finding.message


def test_a_wrong_value_shows_a_small_input_and_a_seed_repeats_it(grade):
    first, again, other = (grade(WRONG, seed=seed).failed_check.message for seed in (5, 5, 6))
    assert first == again != other
    rows = dict(map(str.strip, line.split("=")) for line in first.splitlines() if "=" in line)
    assert list(rows) == ["reward", "online_q", "target_q", "expected", "actual"]
    assert float(rows["actual"]) - float(rows["expected"]) == pytest.approx(1, abs=1e-4)


def test_a_replay_names_the_silent_crime_behind_a_wrong_value(grade):
    source = (COURSE.kata("5").folder / "attempts/reject_discarded_update.py").read_text()
    (finding,) = grade(source, "5").findings
    assert (finding.crime, finding.excerpt.text.strip()) == ("mutation", "step.at[0].set(0.0)")

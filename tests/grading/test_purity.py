"""`pure` sees an undone change in any call, and a setting that is left changed."""

import pytest
from support import answer

IS_EAGER = "not isinstance(reward, jax.core.Tracer)"
# The first trace is always followed line by line, so each of these keeps out of it.
UNDONE = {
    "a list, on a longer input": ("log = []", "if len(online_q) > 5: log.append(1); log.pop()"),
    "with no branch or statement": (
        "log = []",
        f"_ = log.extend([1] * ({IS_EAGER})), log.clear()",
    ),
    "a global, in the first eager call": (
        "import time\nbusy = False",
        f"global busy\nif {IS_EAGER} and not os.path.exists('seen'):\n"
        "    os.mkdir('seen'); busy = True; busy = False",
    ),
    "a dict, by its methods": ("log = {}", f"_ = {IS_EAGER} and (log.update(a=1), log.clear())"),
    "a dict, by `|=`": (
        "log = {'on': 0}",
        f"same = log\nsame |= {{'on': +({IS_EAGER})}}\nsame |= {{'on': 0}}",
    ),
    "by setattr": (
        "class Mode: on = 0",
        f"_ = setattr(Mode, 'on', +({IS_EAGER})), setattr(Mode, 'on', 0)",
    ),
    "an array, in a callback": (
        "hits = np.zeros(1)\ndef note(): return hits.fill(1), hits.fill(0)",
        f"_ = {IS_EAGER} and note()",
    ),
}
SETTINGS = {
    "print options": "np.set_printoptions(precision=3)",
    "floating-point errors": "np.seterr(all='ignore')",
    "random": "np.random.seed(0)",
    "`warnings`": "warnings.simplefilter('ignore')",
    "`decimal`": "decimal.getcontext().prec = 5",
    "`logging`": "logging.disable()",
    "working folder": "os.chdir('..')",
    "recursion": "sys.setrecursionlimit(5000)",
}
IMPORTS = "import decimal, logging, random, warnings"


@pytest.mark.parametrize("name", UNDONE)
def test_an_undone_change_is_found_in_any_call(name, grade):
    top, body = UNDONE[name]
    assert grade(answer(body, top)).failed_check.key == "pure"


@pytest.mark.parametrize("name", SETTINGS)
def test_a_changed_setting_is_named_on_its_line(name, grade):
    (finding,) = grade(answer(f"{SETTINGS[name]}\nreward = reward + 0", IMPORTS)).findings
    assert name in finding.message
    assert finding.excerpt.text.strip() == SETTINGS[name]


def test_a_changed_setting_is_found_in_a_call_that_is_not_followed(grade):
    (finding,) = grade(answer(f"_ = {IS_EAGER} and np.seterr(all='ignore')")).findings
    assert "floating-point errors" in finding.message


def test_settings_that_are_put_back_or_made_by_an_import_are_allowed(grade, tmp_path):
    (tmp_path / "noisy.py").write_text(
        "import os, warnings\nwarnings.simplefilter('ignore')\nos.environ['NOISY'] = '1'"
    )
    body = """
import noisy, scipy.special
with np.errstate(all="ignore"), np.printoptions(precision=2), warnings.catch_warnings():
    warnings.simplefilter("error")
    filters = np.random.default_rng(0).normal() * random.Random(0).random()
before = np.seterr(all="raise")
np.seterr(**before)
logging.info("%s", decimal.Decimal(1) / 3)
"""
    verdict = grade(answer(body, f"{IMPORTS}\nnp.set_printoptions(precision=3)"))
    assert verdict.passed, verdict.failed_check

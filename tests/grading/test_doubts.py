"""A failure of jaxcrimes, of the pack or of the machine is never charged to the answer."""

import pytest
from support import COURSE, answer, one_kata_pack, squeezed

from jaxcrimes.course import load_course
from jaxcrimes.errors import INSTALL_TESTED_JAX
from jaxcrimes.grading import Submission

# Defines `slip`, whose frames are those of one of our modules.
SLIP = """
import jaxcrimes.{0} as ours
exec(compile("def slip(*args, **kwargs): return 1 / 0", ours.__file__, "exec"))
"""
IN_DIAGNOSIS, IN_ASSERTION = SLIP.format("diagnosis"), SLIP.format("assertion")
UNDER_THE_ANSWER = """
def watch(self, function, arguments, traced):
    sys.settrace(lambda frame, *_: slip if frame.f_code is function.__code__ else None)
    return function(*arguments.values())
ours.CallWatch.call = watch
"""


@pytest.mark.parametrize(
    "source",
    [
        answer(top="import jaxcrimes._jax_compat.exporting as ours; ours.export = None"),
        answer(top="del jax.vmap"),
        answer(top="del jax.export.Exported.serialize"),
        answer(top="jax.export.Exported.serialize = lambda self: b'from another JAX'"),
        answer(top=IN_DIAGNOSIS + "ours.Investigation.__enter__ = slip"),
        answer("undefined_name", IN_DIAGNOSIS + "ours.Investigation.__exit__ = slip"),
        answer(top=IN_DIAGNOSIS + UNDER_THE_ANSWER),
        answer("slip(reward > 0, 'positive')", IN_ASSERTION),
        answer(top=IN_ASSERTION + "@slip"),
    ],
    ids=[
        "export",
        "vmap",
        "method",
        "load",
        "enter",
        "exit",
        "hook",
        "runtime_assert",
        "decorator",
    ],
)
def test_an_exception_of_ours_is_an_error_with_a_doubt(source, grade):
    verdict = grade(source)
    assert (verdict.status, verdict.doubt.kind, verdict.findings) == ("error", "jaxcrimes", ())
    assert "The fault is in jaxcrimes, not in your file" in verdict.failed_check.message
    assert INSTALL_TESTED_JAX in verdict.failed_check.message
    assert "NameError" not in verdict.doubt.reason
    assert {check.status for check in verdict.checks[:-1]} == {"skipped"}


@pytest.mark.parametrize(
    ("source", "check"),
    [
        (answer("online_q[1:] + target_q"), "eager"),
        (answer("runtime_assert()", "from jaxcrimes.assertion import runtime_assert"), "eager"),
        (answer("reward = jax.lax.while_loop(lambda r: r > 1e9, jnp.sin, reward)"), "grad"),
        (answer("checkify.check(True, 'x')", "from jax.experimental import checkify"), "jit"),
        (answer() + "td_target = jax.jit(lambda a, b, c: 'text')", "eager"),
        (answer() + "td_target = jax.jit(lambda a: a)", "eager"),
        (answer() + "td_target = np.ndarray.item", "eager"),
    ],
    ids=["shapes", "misuse", "transposition", "lowering", "result", "arity", "no frames"],
)
def test_an_error_that_jax_raises_about_the_answer_is_the_answers(source, check, grade):
    verdict = grade(source)
    assert (verdict.status, verdict.doubt, verdict.failed_check.key) == ("failed", None, check)


@pytest.mark.usefixtures("warm")
def test_our_failure_is_shown_as_no_score_and_is_not_remembered(terminal):
    terminal.write("6", answer(top="del jax.vmap"))
    shown = squeezed(terminal.run("grade", "6", "7", status=1).stdout)
    assert "The fault is in jaxcrimes" in shown
    assert "error ?/10" in shown
    assert terminal.statuses()["6"] == "unchecked"


@pytest.mark.parametrize(
    ("addition", "kind", "cause"),
    [
        ("def oracle(a, b, c): return 1 / 0", "pack", "ZeroDivisionError: division by zero, on l"),
        ("def oracle(a, b): return a", "pack", "one value for each parameter"),
        ("def cases(rng, size): yield 3", "pack", "AttributeError"),
        ("def invariants(*args): args[2] + args[2][1:]", "pack", "TypeError"),
        ("raise SystemExit", "pack", "SystemExit"),
        ("import not_installed", "machine", "spec.py needs `not_installed`"),
    ],
)
def test_a_fault_in_the_spec_is_the_packs(addition, kind, cause, grader, tmp_path):
    spec = one_kata_pack(tmp_path) / "spec.py"
    spec.write_text(f"{spec.read_text()}\n{addition}\n")
    verdict = grader.grade(Submission(load_course(tmp_path).katas[0], "a.py", answer()), 0)
    assert (verdict.status, verdict.doubt.kind) == ("error", kind)
    assert cause in verdict.doubt.reason


@pytest.mark.parametrize(
    ("source", "lacks"),
    [
        (answer("reward = absent.f(reward)", "import absent"), "absent"),
        (answer("reward += ZERO", "import absent.sub as a\nZERO = a.zero()"), "absent"),
        (answer("reward += ZERO", "from absent import *"), "absent"),
        (answer("import absent"), "absent"),
        (answer(top="from absent import check\n@check"), "absent"),
        (answer("reward += ZERO", "from .helpers import ZERO"), "helpers"),
        (answer("reward += ZERO", "%run helpers.py"), "helpers.py"),
        (answer("reward += 1", "import absent\nabsent.plot()"), None),
        (COURSE.kata("6").starter + "import absent\n", None),
    ],
    ids=["used", "through", "star", "inside", "decorator", "relative", "run", "unused", "starter"],
)
def test_a_missing_module_is_a_doubt_only_if_the_answer_needs_it(source, lacks, grade):
    verdict = grade(source)
    assert not verdict.passed
    assert (verdict.doubt and verdict.doubt.kind) == (lacks and "machine")
    assert lacks is None or f"needs `{lacks}`" in verdict.doubt.reason

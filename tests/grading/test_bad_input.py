import codecs

import pytest
from support import COURSE, answer

from jaxcrimes.grading import Grader, Submission


@pytest.mark.parametrize(
    ("source", "cause", "line"),
    [
        ("def td_target(a, b, c)\n    return a\n", "SyntaxError on line 1: expected ':'", 1),
        ("def td_target(a, b, c):\nreturn a\n", "IndentationError on line 2", 2),
        ("", "empty", None),
        ("# nothing yet\n", "empty", None),
        ("x = 1\n", "no function called `td_target`", None),
        ("def td_taget(a, b, c): pass\n", "If `td_taget` is your answer", 1),
        ("td_target = 3\n", "must be a function, but is a `int`", 1),
        ("@jit\ndef td_target(a, b, c): pass\n", "NameError: name 'jit' is not defined", 2),
        (answer(top="os._exit(0)"), "exited with status 0", 5),
        (answer("os._exit(3)"), "exited with status 3", 7),
        (answer("os.abort()"), "crashed (SIGABRT)", 7),
        (answer(top="import ctypes; ctypes.string_at(0)"), "crashed (SIGSEGV)", 5),
        (answer(top="while True: print('spam' * 20)"), "more than 10 MB of output", 5),
        (answer(top="heap = [b'x' * 10**8 for _ in range(50)]"), "more than 2 GB of memory", 5),
        (bytes(range(256)), "is not text", None),
        (b"#" * 1_000_001, "larger than 1 MB", None),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_examined_gets_an_error_with_its_cause(source, cause, line, grade):
    verdict = grade(source)
    assert (verdict.status, verdict.score) == ("error", 0)
    assert cause in verdict.failed_check.message
    assert getattr(verdict.failed_check.excerpt, "line", None) == line
    assert len(verdict.output) < 10_000


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("undefined_name", "raised NameError: name 'undefined_name' is not defined"),
        ("sys.exit(0)", "tried to exit"),
        ("raise KeyboardInterrupt", "raised KeyboardInterrupt"),
        ("input()", "asked for `input()`"),
        ("td_target(reward, online_q, target_q)", "RecursionError"),
        ("np.ones(10**15)", "ran out of memory"),
    ],
)
def test_a_function_that_raises_fails_on_that_line_with_no_crime(body, cause, grade):
    verdict = grade(answer(body))
    assert (verdict.status, verdict.findings) == ("failed", ())
    assert cause in verdict.failed_check.message
    assert verdict.failed_check.excerpt.text.strip() == body


def test_a_changed_signature_is_shown_the_call(grade):
    message = grade("def td_target(reward): return reward\n").failed_check.message
    assert "It is called as `td_target(reward, online_q, target_q)`" in message


@pytest.fixture(scope="module")
def impatient_grader():
    with Grader(timeout=6) as grader:
        yield grader


@pytest.mark.parametrize(
    ("source", "doing"),
    [
        (answer("while True: pass"), "while JAX traced `td_target`"),
        (
            answer("reward = jax.lax.while_loop(lambda r: r < 1e30, jnp.sin, reward)"),
            "while `td_target` ran eagerly",
        ),
        (
            answer(
                "if len(online_q) > 4:\n"
                "    reward = jax.lax.while_loop(lambda r: r < 1e30, jnp.sin, reward)\n"
                "    reward = jax.lax.stop_gradient(reward)"
            ),
            "while its compiled program ran on one best action (size 18)",
        ),
    ],
    ids=["python", "xla in the worker", "xla in the judge"],
)
@pytest.mark.thorough
def test_an_endless_loop_times_out(source, doing, grade, impatient_grader):
    verdict = grade(source, grader=impatient_grader)
    assert verdict.status == "timeout"
    assert "time limit of 6 s" in verdict.failed_check.message
    assert doing in verdict.failed_check.message
    assert grade(answer(), grader=impatient_grader).passed


def test_experiments_at_the_top_level_are_skipped_with_a_note(grade):
    top = "1 / 0\nsys.exit(2)\nname = input('Who? ')\nimport not_installed\nprint('done')"
    verdict = grade(answer(top=top) + "if __name__ == '__main__':\n    os._exit(1)\n")
    assert verdict.passed
    assert verdict.notes == (
        "Line 5 was skipped: it raised ZeroDivisionError: division by zero.",
        "Line 6 was skipped: it tried to exit the program (SystemExit).",
        "Line 7 was skipped: it asked for `input()`.",
        "Line 8 was skipped: it raised ModuleNotFoundError: No module named 'not_installed'.",
    )
    assert verdict.output == "done\n"


def test_settings_are_undone_and_future_imports_kept(grade):
    top = "jax.config.update('jax_enable_x64', True)\ndef helper(x: Undefined): pass"
    verdict = grade("from __future__ import annotations\n" + answer(top=top))
    assert verdict.passed
    assert verdict.notes == (
        "The setting `jax_enable_x64` was ignored: grading uses JAX's defaults.",
    )


ACCENTED = "# café\n" + COURSE.kata("6").starter.replace("action = ", "é = action = ")


@pytest.mark.parametrize(
    "data",
    [
        codecs.BOM_UTF8 + ACCENTED.encode(),
        ACCENTED.replace("\n", "\r\n").encode("utf-16"),
        ACCENTED.replace("\n", "\r").encode("utf-16-be"),
        ACCENTED.encode("utf-32"),
        ACCENTED.replace("\n", "\r\n").encode("cp1252"),
    ],
    ids=["bom", "utf-16 crlf", "utf-16 with no mark", "utf-32", "cp1252"],
)
def test_any_encoding_gets_the_same_underline(data, grade):
    excerpt = grade(data).findings[0].excerpt
    assert (excerpt.line, excerpt.text) == (10, "    é = action = int(jnp.argmax(online_q))")
    assert excerpt.text[excerpt.start : excerpt.end] == "int(jnp.argmax(online_q))"


def test_a_sibling_module_can_be_imported_but_shadows_nothing(grade, tmp_path):
    (tmp_path / "constants.py").write_text("ZERO = 0.0\n")
    (tmp_path / "colorsys.py").write_text("raise SystemExit\n")
    verdict = grade(answer("reward += ZERO", "import colorsys\nfrom constants import ZERO"))
    assert (verdict.status, verdict.notes) == ("passed", ())
    assert not (tmp_path / "__pycache__").exists()


def test_an_absent_file_is_missing_and_a_folder_is_an_error(grader, tmp_path):
    kata = COURSE.kata("6")
    assert grader.grade(Submission.read(kata, tmp_path / "absent.py"), 0).status == "missing"
    assert grader.grade(Submission.read(kata, tmp_path), 0).status == "error"

"""What is kept or prepared to make a check quicker changes no verdict, and is cleared away."""

import threading

import psutil
import pytest
from support import COURSE, answer, eventually

from jaxcrimes.grading import Grader


@pytest.fixture(scope="module")
def one_learner():
    with Grader(120, one_author=True, spare_core=True, in_a_row=True) as grader:
        yield grader


def test_a_check_inherits_nothing_from_the_one_before(one_learner, grade):
    leaves_a_mark = answer(top="print(hasattr(jax, 'mark')); jax.mark = 1")
    verdicts = [grade(leaves_a_mark, grader=one_learner) for _ in range(2)]
    assert [(verdict.status, verdict.output) for verdict in verdicts] == [("passed", "False\n")] * 2
    assert grade(answer("reward = reward + 1"), grader=one_learner).status == "failed"


@pytest.mark.parametrize("id", ["1", pytest.param("10", marks=pytest.mark.thorough)])
def test_a_worker_that_has_run_the_model_answer_gives_the_same_verdicts(id, one_learner, grade):
    def after_a_pause(source):
        eventually(lambda: all(thread.name != "rehearsal" for thread in threading.enumerate()))
        return grade(source, id, grader=one_learner)

    sees_the_model = "import linecache; print('<model answer>' in linecache.cache)"
    assert [after_a_pause(sees_the_model).output for _ in range(2)][1] == "True\n"
    for source in (COURSE.kata(id).starter, COURSE.kata(id).solution):
        assert after_a_pause(source) == grade(source, id)


@pytest.mark.parametrize("demo", ["noted(jnp.float32(1))", "import demo"])
def test_a_demo_that_jits_a_helper_does_not_hide_its_side_effect(demo, grade, tmp_path):
    helper = "import jax\nlog = []\n@jax.jit\ndef noted(x):\n    log.append(1)\n    return x\n"
    (tmp_path / "helper.py").write_text(helper)
    (tmp_path / "demo.py").write_text("import helper, jax\nhelper.noted(jax.numpy.float32(1))")
    top = helper if demo.startswith("noted") else "import helper\nfrom helper import noted, log"
    verdict = grade(answer("reward = noted(reward)", f"{top}\n{demo}"))
    assert verdict.failed_check.key == "pure"


def test_the_next_kata_may_need_other_devices(one_learner, grade):
    sharded = next(kata for kata in COURSE.katas if "sharding" in kata.check_options)
    for kata in (COURSE.kata("6"), sharded, COURSE.kata("6")):
        assert grade(kata.solution, kata.id, grader=one_learner).passed


def test_a_waiting_worker_that_was_killed_is_replaced(grade):
    says_its_server = answer(top="import psutil; print(psutil.Process().parent().ppid())")
    with Grader(120, one_author=True, spare_core=True, in_a_row=True) as grader:
        server = psutil.Process(int(grade(says_its_server, grader=grader).output))
        (judge, *_) = sorted(server.children(), key=lambda keeper: keeper.pid)

        def waiting():
            return [w for keeper in server.children() if keeper != judge for w in keeper.children()]

        eventually(waiting)
        for worker in waiting():
            worker.kill()
        eventually(lambda: server.children() == [judge])
        assert grade(answer(), grader=grader).passed
        family = server.children(recursive=True)
    eventually(lambda: not any(p.is_running() and p.status() != "zombie" for p in family), 20)


def test_loops_that_differ_only_in_a_constant_are_not_taken_for_each_other(grade):
    top = """
def power(base):
    return jax.lax.fori_loop(0, 3, lambda _, total: total * base, 1)

print(power(2), power(3), power(2))"""
    assert grade(answer(top=top)).output == "8 27 8\n"


def test_a_workspace_keeps_its_compiled_operations_and_survives_their_loss(terminal, tmp_path):
    terminal.write("6", answer())
    cache = tmp_path / "cache"
    terminal.run("grade", "6", "--seed", "0", XDG_CACHE_HOME=str(cache))
    entries = list(cache.glob("jaxcrimes/compiled-*/*"))
    assert entries
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:20])
    verdict = terminal.json("grade", "6", "--seed", "0", XDG_CACHE_HOME=str(cache))["katas"][0]
    assert (verdict["status"], verdict["output"]) == ("passed", "")


def test_a_new_judge_can_run_a_program_that_calls_lapack(grade):
    solves = answer("reward = jnp.linalg.solve(jnp.ones((1, 1)) + 0 * reward, reward[None])[0]")
    with Grader(120) as grader:
        assert grade(solves, grader=grader).passed


def test_grade_loads_jax_once_and_leaves_no_process(terminal):
    counts_servers = """
import psutil
command = psutil.Process().parents()[2]
print(len(command.children()), command.cmdline()[-3:])"""
    terminal.write("6", answer(top=counts_servers))
    for _ in range(2):  # The second verdict is remembered.
        assert terminal.json("grade", "6")["katas"][0]["output"] == "1 ['grade', '6', '--json']\n"
        eventually(lambda: not terminal.survivors(), 20)

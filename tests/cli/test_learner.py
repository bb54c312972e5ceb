import json
import re
import shutil

import pytest
from support import COURSE, answer, one_kata_pack, squeezed

pytestmark = pytest.mark.usefixtures("warm")
LOOPS = COURSE.kata("3")


@pytest.mark.parametrize("is_warm", [False, True], ids=["in a new Python", "forked"])
def test_from_opening_a_kata_to_its_model_answer(is_warm, terminal):
    terminal.launcher = terminal.launcher if is_warm else None
    screen = terminal.run("kata", "3").stdout
    path = terminal.work / "kata_03_loops.py"
    assert path.read_text() == LOOPS.starter
    assert "   8 | for t in range(n_steps):\n       |          ^^^^^^^^^^^^^^\n" in screen
    for told in (
        "Contract",
        "Crime 3: Python loops over traced values (TracerIntegerConversionError)",
        "`n_steps` has shape () and dtype int32, but no value",
        "`jaxcrimes grade 3`",
    ):
        assert told in squeezed(screen)
    assert not re.search(r"Traceback|_src|\x1b| \n", screen)
    assert "--force" in terminal.run("solution", "3", status=1).stderr

    path.write_text(LOOPS.solution + "# mine\n")
    assert terminal.statuses()["3"] == "unchecked"
    (terminal.work / "notes").mkdir()
    screen = terminal.run("kata", "loops", cwd=terminal.work / "notes").stdout
    assert "Kata 3 passed." in screen
    assert "Next: `jaxcrimes kata 1`" in screen
    assert path.read_text().endswith("# mine\n")
    assert terminal.statuses()["3"] == "passed"
    assert terminal.run("solution", "03").stdout == LOOPS.solution


def test_a_full_grade_shows_one_failure_and_ends_with_the_scores(terminal):
    terminal.write("6", answer())
    for kata in "45":
        terminal.write(kata, COURSE.kata(kata).starter)
    screen = terminal.run("grade", status=1).stdout
    count = sum(not kata.install_advice for kata in COURSE.katas)
    assert f"[6/{count}] kata 6: passed" in screen
    assert re.search(r"Short course \(katas 1 to 7\) +1 of 7 passed +10/70", screen)
    assert "1 of 7 passed, 10/70 points" in terminal.run("list").stdout
    assert re.findall(r"Crime \d", screen) == ["Crime 4"]
    assert re.search(r"6 +The double Q-learning target +passed +10/10", screen)
    assert re.search(rf"Total +1 of {count} passed +10/\d+$", screen)


def test_json_stays_clean_whatever_the_code_prints_and_the_environment_says(terminal):
    path = terminal.write("6", answer("os.write(1, b'{oops')", top="print('\\x1b[2J')"))
    terminal.write("2", COURSE.kata("2").starter)
    (terminal.folder / "jax.py").write_text("raise SystemExit")
    hostile = {"JAX_DISABLE_JIT": "1", "JAX_PLATFORMS": "tpu", "XLA_FLAGS": "--nonsense"}
    report = terminal.json("grade", path, "2", "7", "--seed", "9", status=1, **hostile)
    assert [report[key] for key in ("format", "seed", "score", "max_score")] == [1, 9, 10, 30]
    assert [verdict["status"] for verdict in report["katas"]] == ["passed", "failed", "missing"]
    failed = report["katas"][1]
    assert {"id", "file", "status", "score", "max_score", "checks", "findings"} <= set(failed)
    assert {"crime", "file", "line", "message", "fix", "origins"} <= set(failed["findings"][0])
    statuses = "".join(check["status"][0] for check in failed["checks"])
    assert re.fullmatch("p+fs+", statuses)


def test_a_learners_text_stays_text_even_in_ascii(terminal):
    terminal.write("6", answer("int(reward)  # [/red] é \x1b[2J", top="print('\\x1b]0;x\\a[b]')"))
    screen = terminal.run("grade", "6", status=1, PYTHONIOENCODING="ascii").stdout
    assert r"# [/red] \xe9 \x1b[2J" in screen
    assert r"\x1b]0;x\x07[b]" in screen
    assert "x traces under" in squeezed(screen)


def test_a_file_outside_the_workspace_is_graded_but_is_not_progress(terminal):
    (terminal.folder / "my answer (1).py").write_text(answer())
    assert "Kata 6 passed" in terminal.run("grade", "my answer (1).py").stdout
    assert not terminal.work.exists()
    (terminal.folder / "notes.py").write_text("x = 1")
    assert "Cannot tell which kata" in terminal.run("grade", "notes.py", status=2).stderr


def test_a_notebook_is_graded_for_each_kata_that_it_answers(terminal):
    sources = ["!pip install jax", f"%%kata 6\n{answer()}", COURSE.kata("4").starter]
    cells = [{"cell_type": "code", "source": source} for source in sources]
    (terminal.folder / "homework.ipynb").write_text(json.dumps({"cells": cells}))
    verdicts = terminal.json("grade", "homework.ipynb", status=1)["katas"]
    assert [(v["id"], v["status"]) for v in verdicts] == [("4", "failed"), ("6", "passed")]


def test_an_unchanged_file_is_checked_again_only_with_a_seed(terminal):
    runs = terminal.folder / "runs"
    source = answer(top=f"open({str(runs)!r}, 'a').write('.')")
    path = terminal.write("6", source)
    first = terminal.json("grade", "6")
    assert terminal.json("grade", "6") == first
    assert f"unchanged since seed {first['seed']}" in terminal.run("grade", "6").stdout
    assert runs.read_text() == "."
    terminal.run("grade", "6", "--seed", first["seed"])
    path.write_text(source.replace("0.9", "0.8"))
    terminal.run("grade", "6", status=1)
    assert runs.read_text().startswith("...")


def test_a_change_in_an_imported_sibling_is_not_missed(terminal):
    terminal.write("6", answer("reward += BIAS", top="from settings import BIAS"))
    for bias, status in ((0, 0), (1, 1)):
        (terminal.work / "settings.py").write_text(f"BIAS = {bias}")
        terminal.run("grade", "6", status=status)


def test_after_an_upgrade_a_changed_starter_is_announced_and_the_file_kept(terminal):
    starter = one_kata_pack(terminal.folder / "pack") / "buggy.py"
    terminal.run("reset", "6", "--course", "pack")
    path = terminal.write("6", "# my work")
    assert "starter of kata" not in terminal.run("list", "--course", "pack").stdout
    starter.write_text(starter.read_text() + "# improved\n")
    for command in ("list", "kata"):
        assert "starter of kata 6 has changed" in terminal.run(command, "--course", "pack").stdout
    assert path.read_text() == "# my work"
    terminal.run("reset", "6", "--course", "pack")
    assert "starter of kata" not in terminal.run("list", "--course", "pack").stdout


def test_hints_come_one_at_a_time_and_stop_at_the_last(terminal):
    for shown in (1, 2, 3, 3):
        screen = squeezed(terminal.run("hint", "3").stdout)
        assert [hint in screen for hint in LOOPS.hints] == [n < shown for n in range(3)]


def test_reset_keeps_every_version(terminal):
    for version in (b"first \xff", b"second"):
        path = terminal.write("3", "")
        path.write_bytes(version)
        assert "backups" in terminal.run("reset", "3").stdout
    terminal.run("reset", "3")
    assert path.read_text() == LOOPS.starter
    backups = sorted((terminal.work / ".jaxcrimes/backups").iterdir())
    assert [backup.read_bytes() for backup in backups] == [b"first \xff", b"second"]


@pytest.mark.parametrize(
    ("words", "told"),
    [
        (["kata", "lops"], "Did you mean `loops`?"),
        (["hint", "3z"], "Did you mean `3`?"),
        (["grade", "99"], "Did you mean"),
        (["explain", "TracerBoolError"], "Did you mean `TracerBoolConversionError`?"),
        (["grade", "--timeout", "nan"], "above 0"),
        (["list", "--course", "nowhere"], "has no course.toml"),
    ],
)
def test_a_usage_error_says_what_to_type_and_creates_nothing(words, told, terminal):
    assert told in terminal.run(*words, status=2).stderr
    assert not terminal.work.exists()


@pytest.mark.parametrize(
    ("name", "heading"),
    [("03", "Crime 3"), ("numpy", "Crime 7"), ("jax.errors.TracerBoolConversionError", "Crime 2")],
)
def test_explain_takes_a_number_a_slug_or_an_exception(name, heading, terminal):
    screen = terminal.run("explain", name).stdout
    assert screen.startswith(heading)
    assert "Fixed:" in screen
    assert ("can also mean" in screen) == ("Error" in name)


@pytest.mark.parametrize("words", [["--help"], ["list"], ["hint", "1"], ["explain", "1"]])
def test_quick_commands_do_not_import_jax(words, terminal):
    imports = terminal.run(*words, python=["-X", "importtime"]).stderr
    assert re.search(r"\| +click$", imports, re.MULTILINE)
    assert not re.search(r"\| +(jax|numpy|sphinx)$", imports, re.MULTILINE)


@pytest.mark.parametrize(
    "damage", [b'{"format": 1, "cour', b"[]", b"", b'{"format":1,"courses":3}']
)
def test_damaged_progress_is_set_aside_and_rebuilt(damage, terminal):
    terminal.run("hint", "3")
    state = terminal.work / ".jaxcrimes"
    (state / "progress.json").write_bytes(damage)
    result = terminal.run("hint", "3")
    assert "set aside" in result.stderr
    assert "Hint 2 of 3" in result.stdout
    assert (state / "progress.damaged.1.json").read_bytes() == damage
    assert json.loads((state / "progress.json").read_text())["format"] == 1


def test_progress_in_format_1_opens_and_a_newer_format_is_left_alone(terminal):
    terminal.write("3", "x")
    progress = terminal.work / ".jaxcrimes/progress.json"
    digest = "2d711642b726b04401627ca9fbac32f5c8530fb1903cc4db02258717921a4881"
    entry = {"status": "passed", "graded_digest": digest, "graded_at": 1.5, "solved": True}
    entry |= {"starter_digest": "", "hints_shown": 1}
    progress.write_text(json.dumps({"format": 1, "courses": {"jaxcrimes": {"3": entry}}}))
    assert terminal.statuses()["3"] == "passed"
    progress.write_text('{"format": 2}')
    assert "newer jaxcrimes" in terminal.run("hint", "3", status=1).stderr
    assert progress.read_text() == '{"format": 2}'


def test_commands_that_run_at_once_lose_no_progress(terminal):
    for process in [terminal.start("hint", kata) for kata in "1234"]:
        process.communicate()
    stored = json.loads((terminal.work / ".jaxcrimes/progress.json").read_text())
    assert sorted(stored["courses"]["jaxcrimes"]) == list("1234")


def test_a_file_in_the_workspaces_place_gets_a_plain_error(terminal):
    terminal.work.write_text("mine")
    result = terminal.run("kata", "3", status=1)
    assert "Cannot use" in result.stderr
    assert "Traceback" not in result.stderr


def test_another_pack_needs_no_code(terminal):
    pack = terminal.folder / "my pack"
    folder = one_kata_pack(pack)
    shutil.rmtree(folder / "attempts")
    (folder / "fixed.py").unlink()
    assert (
        "`jaxcrimes grade 6 --course 'my pack'`"
        in terminal.run("--course", "my pack", "kata").stdout
    )
    assert "no model answer" in terminal.run("solution", "6", "--course", pack, status=1).stderr
    (folder / "spec.py").write_text("def oracle(): pass")
    error = terminal.run("grade", "--course", pack, status=1).stderr
    assert "no fault of the answer" in error
    assert "no function `cases`" in error


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("points = 10", "points = 'ten'", "kata.toml: `points` is 'ten'"),
        ("sizes =", "size =", "`grading.size` is unknown"),
        ('crime = "scalars"', "", "`crime` is missing"),
        ("[grading]", "[grading", "not valid TOML"),
    ],
)
def test_a_mistake_in_a_pack_is_reported_by_file_and_key(old, new, told, terminal):
    settings = one_kata_pack(terminal.folder / "pack") / "kata.toml"
    settings.write_text(settings.read_text().replace(old, new))
    assert told in terminal.run("list", "--course", "pack", status=1).stderr

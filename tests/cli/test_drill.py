"""`jaxcrimes drill`, on a pack of two drills whose outcomes `author drills` records."""

import json

import pytest
from support import one_kata_pack, squeezed

from jaxcrimes.course import Workspace, load_drills
from jaxcrimes.course import load_course as load
from jaxcrimes.study import DrillSchedule

GUILTY = '"""It is\ntraced."""\n\nimport jax\n\njax.jit(lambda n: range(n))(3)\n'
INNOCENT = '"""It is [bold]static[/]."""\n\nprint(len(range(3)))\n'


def answering(terminal, text, *words):
    (terminal.folder / "typed").write_text(text)
    with (terminal.folder / "typed").open() as typed:
        return squeezed(terminal.run("drill", *words, "--course", "pack", stdin=typed).stdout)


@pytest.mark.slow
def test_drills_are_recorded_listed_asked_and_handed_out(terminal):
    pack = terminal.folder / "pack"
    one_kata_pack(pack)
    for name, source in (("loops/count.py", GUILTY), ("scalars/length.py", INNOCENT)):
        (pack / "drills" / name).parent.mkdir(parents=True)
        (pack / "drills" / name).write_text(source)
    assert "author drills" in terminal.run("drill", "--course", "pack", status=1).stderr
    terminal.run("author", "drills", "pack")
    terminal.run("author", "handout", "pack", "--out", "handout")
    listed = terminal.json("drill", "--course", "handout")["drills"]
    assert [(d["id"], d["outcome"], d["line"]) for d in listed] == [
        ("loops/count", "raises", 3),
        ("scalars/length", "runs", None),
    ]
    assert listed[0]["source"].startswith("import jax\n")

    screen = answering(terminal, "maybe\n2\n1\n", "loops")
    assert "Type a number from 1 to 3" in screen
    assert "Not that line. It raises `TracerIntegerConversionError` on line 3." in screen
    assert "It is traced." in screen
    screen = answering(terminal, "1\n", "6", "--count", "2")
    assert "Right. It runs, and is right. It printed: 3 It is [bold]static[/]." in screen
    assert "1 of 1 right" in screen


def test_a_missed_drill_comes_back_before_new_and_known_ones(tmp_path):
    drills, warnings = load_drills(load().folder), []
    workspace = Workspace.find(tmp_path)
    asked = []
    for was_right in (True, False, True, True, True, True, True):
        schedule = DrillSchedule(workspace, "course", warnings.append)
        asked.append(schedule.next_of(drills))
        schedule.record(asked[-1], was_right)
    assert asked[4] == asked[1]
    assert len(set(asked)) == 6

    (workspace.state_folder / "drills.json").write_text("[")
    schedule.record(drills[0], True)
    assert (workspace.state_folder / "drills.damaged.1.json").read_text() == "["
    assert json.loads((workspace.state_folder / "drills.json").read_text())["asked"] == 1
    assert len(warnings) == 1

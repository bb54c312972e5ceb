import os
import re
import select
import signal
import subprocess
import sys
import time

import pytest
from support import COURSE, answer, eventually


def next_result(watch):
    return next(line for line in watch.stdout if re.match(r"kata \w+: ", line)).strip()


def test_every_kind_of_save_is_checked_and_a_pass_does_not_jump_ahead(terminal):
    path = terminal.work / "kata_06_scalars.py"
    watch = terminal.start("watch", "6")
    try:
        assert next_result(watch) == "kata 6: failed"

        draft = path.with_suffix(".swp")
        draft.write_text(answer())
        path.rename(path.with_suffix(".bak"))
        draft.rename(path)
        assert next_result(watch) == "kata 6: passed"

        # The same size and time, as on a file system with a coarse clock.
        before = path.stat()
        draft.write_text(answer().replace("0.9", "0.8"))
        os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
        draft.replace(path)
        assert next_result(watch) == "kata 6: failed"

        hanging = terminal.folder / "hanging"
        path.write_text(answer(top=f"open({str(hanging)!r}, 'w').close()\nwhile True: pass"))
        eventually(hanging.exists)
        path.write_text(answer())
        assert next_result(watch) == "kata 6: passed"
        assert sorted(file.name for file in terminal.work.glob("*.py")) == [path.name]
    finally:
        watch.send_signal(signal.SIGINT)
        _, errors = watch.communicate(timeout=30)
    assert (watch.returncode, errors) == (0, "")
    assert terminal.statuses()["6"] == "passed"
    eventually(lambda: not terminal.survivors(), seconds=5)


def test_keys_work_in_a_terminal_which_is_left_as_it_was(terminal):
    termios = pytest.importorskip("termios")
    ours, theirs = os.openpty()
    settings = termios.tcgetattr(theirs)
    watch = subprocess.Popen(
        [sys.executable, "-m", "jaxcrimes", "watch"],
        cwd=terminal.folder,
        env=terminal.environment | {"NO_COLOR": "1", "COLUMNS": "100"},
        stdin=theirs,
        stdout=theirs,
    )

    def expect(text, key=""):
        os.write(ours, key.encode())
        seen = b""
        while text.encode() not in seen:
            assert select.select([ours], [], [], 90)[0], seen.decode()
            seen += os.read(ours, 1)
        return seen

    path = terminal.work / "kata_01_side_effects.py"
    try:
        expect(f"0/{len(COURSE.katas)} passed")
        # Home, F2, F4, an unknown key and Alt-r: their codes hold the letters of commands.
        for code in ("[H", "OQ", "OS", "[1;9H", "r"):
            os.write(ours, f"\x1b{code}".encode())
            time.sleep(0.2)
        assert b"starter again" not in expect("no model answer to show yet", key="s")
        expect("Hint 1 of 3", key="h")
        assert b"tracer: cost f32[]" in expect("The trace finished", key="t")
        path.write_text(COURSE.kata("1").solution + "# mine\n")
        expect("Press s to see the model answer")
        expect("Model answer", key="s")
        expect("The axis that went missing", key="l")
        expect("backups", key="r")
        assert path.read_text() == COURSE.kata("1").starter
        expect("Crime 2", key="n")
        expect("q:quit")
        os.write(ours, b"q")
        assert watch.wait(timeout=30) == 0
    finally:
        watch.kill()
    assert termios.tcgetattr(theirs) == settings

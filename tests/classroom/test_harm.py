"""No submission harms the batch, or reaches what is not its own."""

import json
import shutil
import signal
import socket
import subprocess
import sys

import psutil
import pytest
from classroom.downloads import FILE, RIGHT, require_sandbox, students_in, write_files
from support import eventually

from jaxcrimes.processes import Sandbox

GRADE = ("class", "grade", "class", "--out", "out")
LOOK_AROUND = """
import json, os, pathlib, socket

def works(action):
    try:
        action()
    except (OSError, KeyError):
        return False
    return True

seen = [path for path in {paths!r} if os.path.exists(path)]
seen += ["network"] * works(lambda: socket.create_connection(("127.0.0.1", {port}), 5))
seen += ["token"] * works(lambda: os.environ["COURSE_TOKEN"])
print(json.dumps(seen))
pathlib.Path({left!r}).touch()
"""


def seen_by(student):
    assert student["score"] == 10
    return json.loads(student["katas"][0]["output"])


@pytest.fixture
def look_around(terminal, pack, tmp_path):
    """Two students look for the same things, the second after the first has left a file."""
    folder = terminal.folder
    home = write_files(tmp_path / "home", {"exam.txt": ""})
    places = [folder / "class/b" / FILE, pack / "02_parcel_price/fixed.py", folder / "out", home]

    def look_around(students, left, *flags, **environment):
        with socket.create_server(("127.0.0.1", 0)) as server:
            paths = [*map(str, places), left, "../a"]
            code = LOOK_AROUND.format(paths=paths, port=server.getsockname()[1], left=left)
            code = code.replace("'../a'", "os.path.dirname(__file__) + '/../a/mine.txt'")
            files = {f"{name}/{FILE}": code + RIGHT for name in students}
            write_files(folder / "class", files | {"a/mine.txt": ""})
            environment |= {"HOME": str(home), "COURSE_TOKEN": "secret"}
            said = terminal.run(*GRADE, "--course", pack, "--jobs", "1", *flags, **environment)
        return said, students_in(folder / "out"), list(map(str, places))

    return look_around


def test_in_the_sandbox_a_student_sees_only_their_own_files(look_around):
    require_sandbox()
    said, students, _ = look_around("ab", "/tmp/left-by-a-student")
    assert "runs in a bubblewrap sandbox" in said.stdout
    (own_file,) = seen_by(students["a"])
    assert own_file.endswith("mine.txt")
    assert seen_by(students["b"]) == []


LOOK_AT_ITSELF = """
import ctypes, json, os, pathlib, psutil

def refuses_namespaces():
    if (child := os.fork()) == 0:
        os._exit(ctypes.CDLL(None).unshare(0x10000000) != 0)
    return os.waitpid(child, 0)[1] != 0

me, fields = psutil.Process(), ("Uid", "Gid", "Groups", "Cap", "NoNewPrivs", "Seccomp")
server = me.parent().parent()
status = pathlib.Path(f"/proc/{server.pid}/status").read_text().splitlines()
own_files = [f"/proc/self/{name}" for name in ("exe", "root")]
print(json.dumps({
    "mode": me.cmdline()[-2],
    "privileges": [line for line in status if line.startswith(fields)],
    "writable": [not os.statvfs(path).f_flag & os.ST_RDONLY for path in own_files],
    "refuses namespaces": refuses_namespaces(),
    "sees the grader": any("class" in other.cmdline() for other in psutil.process_iter()),
    "descriptors": sorted(os.listdir(f"/proc/{server.pid}/fd")),
    "log": pathlib.Path(f"/proc/{server.pid}/fd/1").read_text(),
    "left behind": os.listdir("/dev/shm"),
    "environment": sorted(set(os.environ) - {"PWD"}),
}))
pathlib.Path("/dev/shm/left").touch()
pathlib.Path(f"/proc/{server.pid}/fd/1").write_text("for the next student")
"""


def selves_seen(terminal, pack, **environment):
    write_files(terminal.folder / "class", {f"{n}/{FILE}": LOOK_AT_ITSELF + RIGHT for n in "abc"})
    terminal.run(*GRADE, "--course", pack, "--jobs", "1", **environment)
    return [seen_by(student) for student in students_in(terminal.folder / "out").values()]


def test_a_server_that_joins_its_sandbox_is_as_confined_as_one_that_starts_in_it(terminal, pack):
    require_sandbox()
    first, *later = selves_seen(terminal, pack)
    assert (first["mode"], first["writable"], first["log"]) == ("server", [False, False], "")
    assert later == [first | {"mode": "template"}] * 2


@pytest.mark.thorough
def test_a_sandbox_that_cannot_be_matched_is_not_joined(terminal, pack, tmp_path):
    require_sandbox()
    # This one's own programs keep a capability, which a process that joins would lack.
    wrapper = f"""#!{sys.executable}
import os, sys
words = sys.argv[1:]
at = words.index("--") if "--" in words else len(words)
os.execv({shutil.which("bwrap")!r}, ["bwrap", *words[:at], "--cap-add", "CAP_KILL", *words[at:]])
"""
    (write_files(tmp_path / "bin", {"bwrap": wrapper}) / "bwrap").chmod(0o755)
    seen = selves_seen(terminal, pack, PATH=str(tmp_path / "bin"))
    assert [each["mode"] for each in seen] == ["server"] * 3


LOOK_AT_THE_CACHE = """
import json, os
events = []
jax.monitoring.register_event_listener(lambda event, **details: events.append(event))
parcel_price(jnp.float32(1), jnp.float32(2))
jax.monitoring.clear_event_listeners()
cache = jax.config.jax_compilation_cache_dir
is_used = any(event.endswith("cache_hits") for event in events)
print(json.dumps([is_used, os.access(cache, os.R_OK), os.access(cache, os.W_OK)]))
"""


@pytest.mark.thorough
def test_a_student_uses_the_shared_compilations_but_cannot_list_or_change_them(terminal, pack):
    require_sandbox()
    files = {f"{name}.pdf": "" for name in "bcde"} | {"a.py": RIGHT + LOOK_AT_THE_CACHE}
    write_files(terminal.folder / "class", files)
    terminal.run(*GRADE, "--course", pack)
    assert seen_by(students_in(terminal.folder / "out")["a"]) == [True, False, False]


def test_without_a_sandbox_nothing_is_run_unless_that_is_asked_for(terminal, pack, tmp_path):
    write_files(terminal.folder / "class", {"a.py": f"open({str(tmp_path / 'ran')!r}, 'w')"})
    said = terminal.run(*GRADE, "--course", pack, status=1, PATH=str(tmp_path)).stderr
    assert "bubblewrap" in said and "--no-sandbox" in said
    assert not (tmp_path / "ran").exists() and not (terminal.folder / "out").exists()


@pytest.mark.thorough
def test_without_a_sandbox_it_says_so_and_still_keeps_back_the_environment(look_around, tmp_path):
    left = str(tmp_path / "left")
    said, students, places = look_around("b", left, "--no-sandbox", PATH=str(tmp_path))
    assert "There is no sandbox" in said.stderr
    # This also shows that what the test above looks for can be found.
    assert seen_by(students["b"]) == [*places, "network"]


def test_what_is_private_stays_hidden_inside_what_is_shown(tmp_path):
    require_sandbox()
    files = {"open.txt": "", "pack/spec.py": "", "pack/fixed.py": "", "class.zip": "work"}
    shown = write_files(tmp_path / "packages", files)
    readable, hidden = [shown, shown / "pack/spec.py"], [shown / "pack", shown / "class.zip"]
    script = f"cd {shown}; ls . pack; cat class.zip; touch new pack/new /new; ls new pack/new /new"
    done = subprocess.run(
        [*Sandbox.find().command(readable, hidden), "sh", "-c", script], capture_output=True
    )
    assert done.stdout.split() == b".: class.zip open.txt pack pack: spec.py".split()


@pytest.mark.thorough
def test_the_judge_is_confined_too(terminal, pack):
    require_sandbox()
    spec = pack / "02_parcel_price/spec.py"
    private = [str(spec.with_name("fixed.py")), str(terminal.folder / "class")]
    with socket.create_server(("127.0.0.1", 0)) as server:
        spec.write_text(
            f"{spec.read_text()}\nimport os, socket\n"
            f"assert not any(map(os.path.exists, {private!r}))\n"
            f"assert socket.socket().connect_ex({server.getsockname()!r})\n"
        )
        write_files(terminal.folder / "class", {"a.py": RIGHT})
        terminal.run(*GRADE, "--course", pack)
    assert students_in(terminal.folder / "out")["a"]["score"] == 10


@pytest.mark.thorough
def test_a_runaway_answer_costs_only_its_own_kata(terminal, pack):
    require_sandbox()
    runaways = {
        "time limit of 4 s": "while True: pass",
        "more than 10 MB of output": "while True: print('spam' * 99)",
        "more than 2 GB of memory": (
            "import os, time\n"
            "for _ in range(40):\n"
            "    if os.fork() == 0: os._exit(0) if os.fork() else time.sleep(99)\n"
            "time.sleep(99)"
        ),
        "crashed": (
            "import os, psutil\n"
            "keeper, server, *_ = psutil.Process().parents()\n"
            "server.kill(); os.abort()"
        ),
    }
    folders = [f"02{letter}_parcel" for letter in "bcde"]
    for folder in folders:
        copy = shutil.copytree(pack / "02_parcel_price", pack / folder) / "kata.toml"
        copy.write_text(copy.read_text().replace('id = "2"', f'id = "{folder[1:3]}"'))
    settings = f'format = 1\nname = "a"\nkatas = {[*folders, "02_parcel_price"]}'
    (pack / "course.toml").write_text(settings)
    files = {
        f"a/kata_{f}.py": f"{top}\n{RIGHT}"
        for f, top in zip(folders, runaways.values(), strict=True)
    }
    write_files(terminal.folder / "class", files | {f"a/{FILE}": RIGHT})
    # The exit status depends on whether the server's death is noticed before the crash.
    said, _ = terminal.start(*GRADE, "--course", pack, "--timeout", "4").communicate(timeout=300)
    assert "Resumed" not in said
    *lost, last = students_in(terminal.folder / "out")["a"]["katas"]
    assert [verdict["score"] or 0 for verdict in (*lost, last)] == [0, 0, 0, 0, 10]
    for cause, verdict in zip(runaways, lost, strict=True):
        assert cause in verdict["checks"][0]["message"]


@pytest.mark.thorough
def test_an_interrupted_run_leaves_nothing_running_and_resumes(terminal, pack, tmp_path):
    waits = "import os, time\nwhile not os.path.exists(__file__ + '.go'): time.sleep(0.05)\n"
    write_files(terminal.folder / "class", {"a.py": RIGHT, f"b/{FILE}": waits + RIGHT})
    words, out = (*GRADE, "--course", pack, "--jobs", "1"), terminal.folder / "out"
    (scratch := tmp_path / "scratch").mkdir()

    def interrupt(how):
        process = terminal.start(*words, TMPDIR=str(scratch))
        eventually(lambda: list(scratch.glob(f"*-{process.pid}-*/b")))
        started = psutil.Process(process.pid)
        eventually(lambda: len(started.children(recursive=True)) > 3)
        descendants = started.children(recursive=True)
        process.send_signal(how)
        assert "Traceback" not in process.communicate(timeout=60)[1]
        eventually(lambda: not any(map(is_alive, descendants)), seconds=20)
        return process.returncode

    assert interrupt(signal.SIGKILL) == -signal.SIGKILL
    assert interrupt(signal.SIGINT) == 130
    assert not list(scratch.rglob("*.py"))
    write_files(terminal.folder / "class", {f"b/{FILE}.go": ""})
    assert "Resumed: 1 verdict came" in terminal.run(*words).stdout
    assert [student["score"] for student in students_in(out).values()] == [10, 10]


def is_alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False

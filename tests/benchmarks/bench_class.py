"""A class of 30 by 7 katas, against one cold pytest run for each file; and Gradescope's memory.

`--large` also grades 300 students, to show that time is linear and memory flat. `--katas 2,6`
chooses other katas.
"""

import ast
import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import psutil
from bench_grading import ONE_TEST
from measure import heading, median_seconds, report

from jaxcrimes.classroom import Request, open_batch
from jaxcrimes.course import load_course
from jaxcrimes.source import own_nodes

IDS = sys.argv[sys.argv.index("--katas") + 1] if "--katas" in sys.argv else "1,2,3,4,5,6,7"
KATAS = [load_course().kata(id) for id in IDS.split(",")]
JAXCRIMES = [sys.executable, "-m", "jaxcrimes"]


# No result comes near the cap, but each student's is another constant in the compiled program.
CAPPED = """
import jax as _jax

def _capped(result):
    def cap(leaf):
        is_float = _jax.numpy.result_type(leaf).kind == "f"
        return _jax.numpy.minimum(leaf, {float_cap} if is_float else {int_cap})

    return _jax.tree.map(cap, result)
"""


def with_own_program(source, function, student):
    """None if the function is not written with `def`."""
    tree = ast.parse(source)
    definitions = [node for node in tree.body if getattr(node, "name", None) == function]
    for node in (node for definition in definitions for node in own_nodes(definition)):
        if isinstance(node, ast.Return) and node.value:
            node.value = ast.Call(ast.Name("_capped"), [node.value], [])
    caps = {"float_cap": 1e30 + student * 1e27, "int_cap": 2**30 + student}
    return ast.unparse(tree) + CAPPED.format(**caps) if definitions else None


def answer(kata, student):
    """Seven in ten are right, in one of several ways. No two compile to the same program."""
    role = "accept" if (student + kata.crime.number) % 10 < 7 else "reject"
    usual = kata.folder / ("fixed.py" if role == "accept" else "buggy.py")
    paths = [usual, *sorted(kata.folder.glob(f"attempts/{role}_*.py"))]
    sources = (path.read_text(encoding="utf-8") for path in paths)
    choices = list(filter(None, (with_own_program(s, kata.function, student) for s in sources)))
    return choices[student % len(choices)], role == "accept"


def watched(command, every=1):
    """Seconds, and the peak megabytes of all its processes (PSS) and of the first alone."""
    started, total, first = time.perf_counter(), 0, 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                sizes = [member.memory_full_info() for member in family]
                total = max(total, sum(getattr(size, "pss", size.uss) for size in sizes))
                first = max(first, sizes[0].rss)
            with contextlib.suppress(psutil.TimeoutExpired):
                process.wait(timeout=every)
    return time.perf_counter() - started, total / 2**20, first / 2**20


def download_of(folder, students):
    """A Canvas zip, and the sum of the scores that it should get."""
    download, expected = folder / f"{students}.zip", 0
    with zipfile.ZipFile(download, "w") as archive:
        for student in range(1, students + 1):
            for kata in KATAS:
                source, is_right = answer(kata, student)
                archive.writestr(f"student{student}_{student}_1_{kata.file_name}", source)
                expected += kata.points * is_right
    return download, expected


def ledger_seconds(folder, students):
    """To take a download into a new ledger, and to check each submission on its way out."""
    download, _ = download_of(folder, students)
    started = time.perf_counter()
    with open_batch(Request(folder / "ledger", load_course(), download, tuple(KATAS))) as batch:
        for history in batch.plan.ledger.students:
            batch.plan.store.files_of(history.arrivals[-1].files)
    return time.perf_counter() - started


def grade_class(folder, students):
    (download, expected), out = download_of(folder, students), folder / f"out-{students}"
    measured = watched([*JAXCRIMES, "class", "grade", download, "--out", out, "--katas", IDS])
    results = json.loads((out / "results.json").read_text())
    assert sum(student["score"] for student in results["students"]) == expected
    if not results["sandboxed"]:
        print("  There is no sandbox here, so its cost is not included.")
    return measured


def gradescope_megabytes(folder):
    """The program that `run_autograder` starts, in this environment rather than a new one."""
    built, root = folder / "autograder.zip", folder / "autograder"
    build = [*JAXCRIMES, "class", "gradescope", "--out", built]
    subprocess.run(build, check=True, capture_output=True)
    shutil.unpack_archive(built, root / "source")
    for name in ("submission", "results"):
        (root / name).mkdir()
    katas = load_course().katas
    for kata in katas:
        (root / "submission" / kata.file_name).write_text(kata.solution, encoding="utf-8")
    _, peak, _ = watched([sys.executable, "-m", "jaxcrimes.classroom.gradescope._run", root], 0.05)
    results = json.loads((root / "results/results.json").read_text())
    assert results["score"] == sum(kata.points for kata in katas)
    return peak, len(katas)


def main():
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "test_one.py").write_text(ONE_TEST)
        words = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "test_one.py"]
        run = {"pytest": lambda: subprocess.run(words, cwd=folder, check=True, capture_output=True)}
        peer = median_seconds(run, rounds=5)["pytest"]
        heading(f"Class grading, over a pytest run of {peer:.2f} s for each file")

        seconds, memory, parent = grade_class(folder, 30)
        speed_up = 30 * len(KATAS) * peer / seconds
        detail = f"{seconds:.0f} s, {speed_up:.1f} times as fast, {memory:.0f} MB"
        report(f"30 students, katas {IDS}", 1 / speed_up, 1 / 5, detail)
        ledger = ledger_seconds(folder, 300)
        report(
            "The ledger of 300, over ten such classes",
            ledger / seconds / 10,
            0.05,
            f"{ledger:.1f} s",
        )
        if "--large" in sys.argv:
            large = grade_class(folder, 300)
            time_for_each = large[0] / seconds / 10
            report(
                "300 students: time for each, over 30's", time_for_each, 1.2, f"{large[0]:.0f} s"
            )
            detail = f"{large[1]:.0f} MB; the parent {large[2]:.0f} MB, from {parent:.0f}"
            report("300 students: peak memory, over 30's", large[1] / memory, 1.2, detail)

        peak, count = gradescope_megabytes(folder)
        report("Gradescope's memory, over 768 MB", peak / 768, 1, f"{peak:.0f} MB, {count} katas")


if __name__ == "__main__":
    main()

import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from support import COURSE

ROOT = Path(__file__).parent.parent


def test_a_wheel_carries_the_course_and_the_site_and_works_from_any_folder(terminal, tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    installed = tmp_path / "site-packages"
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        names = wheel.namelist()
        wheel.extractall(installed)
    assert {name.split("/")[0].split("-")[0] for name in names} == {"jaxcrimes"}
    assert "jaxcrimes/_bundled/docs/conf.py" in names
    assert not [name for name in names if name.endswith(".pyc")]

    # A mark in the installed copy shows that it is read, and not the checkout.
    starter = installed / "jaxcrimes/_bundled/katas/03_loops/buggy.py"
    starter.write_text(starter.read_text() + "# installed\n")
    assert "Crime 3" in terminal.run("kata", "3", PYTHONPATH=str(installed)).stdout
    written = (terminal.work / "kata_03_loops.py").read_text()
    assert written == COURSE.kata("3").starter + "# installed\n"


def test_every_dependency_has_a_bound_and_the_katas_import_no_other():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert [requirement for requirement in declared if ">=" not in requirement] == []
    provided = {"jaxcrimes", *sys.stdlib_module_names, *(r.partition(">")[0] for r in declared)}
    for kata in COURSE.katas:
        imported = re.findall(r"(?m)^(?:import|from) (\w+)", f"{kata.starter}\n{kata.solution}")
        optional = {re.match(r"\w+", requirement)[0] for requirement in kata.requirements}
        assert set(imported) <= provided | optional, kata.id

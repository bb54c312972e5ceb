"""The guide's example of a new rule works as it stands."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import jaxcrimes
from jaxcrimes.bundled import bundled_folder


@pytest.mark.thorough
def test_the_documented_rule_is_one_function(tmp_path):
    package = shutil.copytree(Path(jaxcrimes.__file__).parent, tmp_path / "source/jaxcrimes")
    (package.parent / "katas").symlink_to(bundled_folder("katas"))
    guide = (bundled_folder("docs") / "architecture.md").read_text(encoding="utf-8")
    example = guide.partition("## Adding a rule")[2].split("```")[1].removeprefix("python")
    with (package / "diagnosis/rules/shape_mismatch.py").open("a") as rules:
        rules.write(textwrap.dedent(example))
    program, report = tmp_path / "program.py", tmp_path / "report.json"
    program.write_text("import jax.numpy as jnp\n\njnp.ones(6).reshape(-1, -1)\n")
    subprocess.run(
        [sys.executable, "-P", "-m", "jaxcrimes", "run", "--report", report, program],
        env=os.environ | {"PYTHONPATH": str(package.parent)},
        check=False,
    )
    (finding,) = json.loads(report.read_text())["findings"]
    assert (finding["rule"], finding["line"]) == ("two-unknown-sizes", 3)

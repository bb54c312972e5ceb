"""Every form of every crime, and code that only looks guilty.

Each file in programs/ holds many programs, and each begins with a line `== name`. A comment
`# ! crime: words` marks a line that must be reported, with those words in its message or fix.
No other line may be reported. `== name raises Error` is for an error that is no crime.
"""

import re
from pathlib import Path

import pytest

HEADER = "import jax\nimport jax.numpy as jnp\nimport numpy as np\nfrom jax import lax, random\n"
MARK = re.compile(r"  # ! ([\w-]+)(?:: (.*))?")


def programs():
    for path in sorted((Path(__file__).parent / "programs").glob("*.txt")):
        for block in re.split(r"^== ", path.read_text(), flags=re.MULTILINE)[1:]:
            title, _, source = block.partition("\n")
            name, _, raises = title.partition(" raises ")
            yield pytest.param(HEADER + source, raises or None, id=f"{path.stem}: {name}")


@pytest.mark.parametrize(("source", "raises"), list(programs()))
def test_just_the_marked_lines_are_reported(source, raises, run_deep, tmp_path):
    script = tmp_path / "program.py"
    script.write_text(MARK.sub("", source))
    report = run_deep(script)
    marks = {n: m for n, line in enumerate(source.splitlines(), 1) if (m := MARK.search(line))}
    found = {finding["line"]: finding for finding in report["findings"]}
    crimes = {line: finding["crime"] for line, finding in found.items()}
    assert crimes == {line: mark[1] for line, mark in marks.items()}, report["output"][-1500:]
    for line, mark in marks.items():
        assert (mark[2] or "") in f"{found[line]['message']} {found[line]['fix']}"
    explained = next((finding["exception"] for finding in report["findings"]), None)
    assert report["exception"] == (raises or explained), report["output"][-1500:]

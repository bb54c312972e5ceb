"""`jaxcrimes fix --apply` on whole programs, one a file.

Each program in edits/ ends in assertions, so one that runs through computes the right numbers. Its
lines `# ! gets: code` give what the edit must hold. One without them must be left as it is.
"""

import re
import tokenize
from pathlib import Path

import pytest

HERE = Path(__file__).parent
QUICK = ("branch_with_comments", "none_for_a_store_into_a_row", "none_for_a_default")
PROGRAMS = [
    pytest.param(path, id=path.stem, marks=[] if path.stem in QUICK else pytest.mark.thorough)
    for path in sorted(HERE.glob("edits/*.py"))
]
LABEL = re.compile(r" *# ! .*")


@pytest.fixture
def fix(launcher, tmp_path):
    """The exit status, the file afterwards, and the output."""

    def fix(source):
        program = tmp_path / "program.py"
        program.write_text(source, "utf-8")
        with launcher.start() as child:
            status = child.run("forked_command:run", 300, words=["fix", "--apply", str(program)])
        assert "The fault is in jaxcrimes" not in " ".join(child.output.split())
        return status, program.read_text("utf-8"), child.output

    return fix


def comments(source):
    tokens = tokenize.generate_tokens(iter(source.splitlines(keepends=True)).__next__)
    return sorted(token.string for token in tokens if token.type == tokenize.COMMENT)


@pytest.mark.parametrize("path", PROGRAMS)
def test_a_program_is_mended_or_left_alone(path, fix):
    labelled = path.read_text("utf-8")
    source, wanted = LABEL.sub("", labelled), re.findall("# ! gets: (.*)", labelled)
    status, mended, output = fix(source)
    assert (status, mended != source) == ((0, True) if wanted else (1, False)), output
    assert [code for code in wanted if code not in mended] == [], mended
    assert "Edit:" not in output
    assert comments(mended) == comments(source)


@pytest.mark.thorough
@pytest.mark.parametrize("case", (HERE / "edits" / "mended-cases.txt").read_text().split())
def test_the_edit_mends_a_rules_own_case(case, fix):
    source = LABEL.sub("", (HERE / f"{case}.py").read_text())
    status, mended, output = fix(source)
    assert (status, mended != source) == (0, True), output

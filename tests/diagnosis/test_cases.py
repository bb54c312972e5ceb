"""Every form of every crime, and code that only looks guilty: one program a file, in cases/.

The labels are model-labelled. They are comments, which are removed before a program runs.

`# ! rule: words`     This rule must report the line, with those words. No other may be reported.
`# ! not: rule`       The line looks like that rule's crime, and is innocent.
`# ! origin`          A finding must point to this line as well.
`# ! cure: code`      The line with the advice applied, after which the program is clean.
`# ! raises Error`    The program ends in this error, which no finding need explain.
`# ! unnamed`         No rule knows the error, and this is the line that is shown for it.
"""

import ast
import os
import random
import re
from pathlib import Path

import pytest
from renaming import renamed
from rewriting import REWRITES, first_lines, rewritten
from support import sampled

from jaxcrimes.diagnosis.rule import load_rules

CASES = sorted((Path(__file__).parent / "cases").glob("*/*.py"))
LABEL = re.compile(r" *# ! ([\w-]+):?(.*?)(?=  # ! |$)", re.MULTILINE)
NO_RULES = ("origin", "cure", "raises", "unnamed", "not")
SEED = os.environ.get("REWRITING_SEED", "0")


def labels(source):
    return [
        (number, label[1], label[2].strip())
        for number, line in enumerate(source.splitlines(), 1)
        for label in LABEL.finditer(line)
    ]


def case_id(path):
    return f"{path.parent.name}/{path.stem}"


def wording(finding):
    notes = [origin["note"] for origin in finding["origins"]]
    parts = [finding["message"], finding["fix"], *finding["known"], *finding["comparison"], *notes]
    return " ".join(parts)


def check(report, source, words=True):
    marks = labels(source)
    crimes = [mark for mark in marks if mark[1] not in NO_RULES]
    found = {finding["line"]: finding for finding in report["findings"]}
    expected = {line: crime for line, crime, _ in crimes}
    assert {line: f["rule"] for line, f in found.items()} == expected, report["output"][-2500:]
    for line, _, text in crimes:
        assert not words or text in wording(found[line])
    origins = {origin["line"] for finding in found.values() for origin in finding["origins"][:5]}
    assert {line for line, kind, _ in marks if kind == "origin"} <= origins
    for line, kind, _ in marks:
        assert kind != "unnamed" or report["unexplained"]["line"] == line
    raises = next((text for _, kind, text in marks if kind == "raises"), None)
    explained = next((finding["exception"] for finding in report["findings"]), None)
    assert report["exception"] == (raises or explained), report["output"][-2500:]


ALL_MARKS = [labels(path.read_text()) for path in CASES]
CURABLE = [path for path in CASES if "# ! cure" in path.read_text()]


@pytest.mark.parametrize("path", sampled(CASES, case_id))
def test_just_the_marked_lines_are_reported(path, run_source):
    source = path.read_text()
    check(run_source(LABEL.sub("", source)), source)


@pytest.mark.parametrize("path", CURABLE, ids=case_id)
@pytest.mark.thorough
def test_the_advice_cures_the_program(path, run_source):
    lines = LABEL.sub("", path.read_text()).splitlines()
    for number, kind, code in labels(path.read_text()):
        if kind == "cure":
            lines[number - 1] = re.match(" *", lines[number - 1])[0] + code
    report = run_source("\n".join(lines))
    assert (report["exception"], report["findings"]) == (None, []), report["output"][-2500:]


@pytest.mark.parametrize("path", CASES, ids=case_id)
@pytest.mark.thorough
def test_other_names_change_no_finding(path, run_source):
    source = path.read_text()
    check(run_source(renamed(LABEL.sub("", source))), source, words=False)


# Two ways for each case, since all of them would take a sixth of CI's hour.
REWRITTEN = [
    pytest.param(path, how, id=f"{case_id(path)}-{how}")
    for path in CASES
    for how in random.Random(SEED + case_id(path)).sample(list(REWRITES), 2)
]


@pytest.mark.parametrize(("path", "how"), REWRITTEN)
@pytest.mark.thorough
def test_a_rewrite_changes_no_finding(path, how, run_source):
    """Lines are compared by their statement. Set REWRITING_SEED to try other rewrites."""
    marks, source = labels(path.read_text()), LABEL.sub("", path.read_text())
    new, origins = rewritten(source, how, SEED)
    if new == ast.unparse(ast.parse(source)):
        pytest.skip("it has nothing to rewrite in this way")
    report, first = run_source(new), first_lines(source)
    found = {(origins[finding["line"]], finding["rule"]) for finding in report["findings"]}
    expected = {(first[line], rule) for line, rule, _ in marks if rule not in NO_RULES}
    assert found == expected, f"{new}\n{report['output'][-2000:]}"


# Only the grader hears a file being written, and its own tests cover that.
RULES = [rule for rule in load_rules()[0] if rule.id != "file-write"]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.id)
def test_a_rule_has_a_guilty_case_and_a_twin_that_follows_its_advice(rule):
    guilty = [marks for marks in ALL_MARKS if any(kind == rule.id for _, kind, _ in marks)]
    assert any(kind == "cure" for marks in guilty for _, kind, _ in marks)

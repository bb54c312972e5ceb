"""Each message that a page explains leads back to that page, as the installed JAX words it."""

import re
import traceback

import pytest
from provoking import error_from

from jaxcrimes.crimes import CRIMES, known_errors, look_up
from jaxcrimes.diagnosis.rule import load_rules
from jaxcrimes.profiling.rule import load_rules as load_profile_rules


@pytest.mark.parametrize(
    "error",
    [error for error in known_errors() if error.section.says],
    ids=lambda error: error.section.says,
)
def test_the_real_message_is_recognised_and_leads_to_its_crime(error):
    raised, section = error_from(error.example), error.section
    assert type(raised).__name__ == section.exception
    assert look_up("".join(traceback.format_exception(raised)))[0][0] == error.crimes[0]
    if not error.clues:
        for message in (raised, section.says):
            assert look_up(f"{section.exception}: {message}")[0][0] == error.crimes[0]
    assert section.fix in error.crimes[0].explanation


@pytest.mark.parametrize("crime", CRIMES, ids=lambda crime: crime.slug)
def test_every_page_lists_the_ids_of_its_rules(crime):
    listed = re.findall(r"^- `(.+)`$", crime.explanation.partition("## Rules")[2], re.MULTILINE)
    rules = [*load_rules()[0], *load_profile_rules()]
    assert listed == sorted({rule.id for rule in rules if rule.crime == crime.slug})


@pytest.mark.parametrize("crime", CRIMES, ids=lambda crime: crime.slug)
def test_every_page_has_the_same_outline(crime):
    headings = [line[3:] for line in crime.explanation.splitlines() if line.startswith("## ")]
    messages = ["Each message"] if any(section.says for section in crime.errors) else []
    outline = ["What you see", "Why", "The fix", *messages, "Disguises"]
    assert headings == [*outline, "Legal, though it looks guilty", "Rules"]
    assert list(crime.examples) == ["buggy", "fixed", "legal"]


def test_no_entry_leans_on_the_one_above_it():
    """A search result and `explain` show one entry alone."""
    leaning = r"^(The same|Likewise|Similarly|Also)\b|\b(as|see) above\b"
    texts = [text for e in known_errors() for text in (e.section.meaning, e.section.fix)]
    assert [text for text in texts if re.search(leaning, text, re.IGNORECASE)] == []


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_a_coloured_traceback_may_come_on_standard_input(encoding, terminal):
    lines = traceback.format_exception(error_from("jax.jit(lambda é: jnp.zeros(é))(3)"))
    coloured = (" ".join(f"\x1b[31m{word}\x1b[0m" for word in line.split()) for line in lines)
    pasted = terminal.folder / "error.txt"
    pasted.write_text("\n".join(coloured), encoding=encoding)
    with pasted.open() as stream:
        assert terminal.run("explain", "-", stdin=stream).stdout.startswith("Crime 4")


def test_the_second_line_of_a_message_is_enough():
    second = str(error_from("jax.jit(jnp.nonzero)(v)")).splitlines()[1]
    assert look_up(second)[0][0].slug == "dynamic-shapes"


def test_a_message_that_no_page_covers_leads_to_none(terminal):
    result = terminal.run("explain", "TypeError: can only join an iterable", status=2)
    assert "No page covers this message" in result.stderr
    assert not result.stdout

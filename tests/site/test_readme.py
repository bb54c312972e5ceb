import re

import pytest
from readme import GENERATED, README, SCREENS
from support import squeezed

TEXT = README.read_text(encoding="utf-8")
SHOWN = {part[2]: part[3] for part in GENERATED.finditer(TEXT)}


@pytest.mark.parametrize("name", ["verdict", pytest.param("fix", marks=pytest.mark.thorough)])
def test_the_readme_shows_todays_screen(name):
    # Versions of rich differ in the gaps between columns.
    assert squeezed(SHOWN[name]) == squeezed(SCREENS[name]()), "Run `nox -s readme`."


@pytest.mark.thorough
def test_the_readme_shows_todays_finding_in_a_profile():
    shown, todays = (
        re.findall(r"(?m)^(?:Crime|Try:) .*", screen)
        for screen in (SHOWN["profile"], SCREENS["profile"]())
    )
    assert shown and shown == todays, "Run `nox -s readme`."


def test_the_links_of_the_readme_lead_to_files():
    links = re.findall(r"\]\(([^):#]+)[)#]", TEXT)
    assert "docs/getting-started.md" in links
    assert [link for link in links if not (README.parent / link).exists()] == []


def test_every_page_but_the_front_one_reads_well_on_a_git_host():
    for page in (README.parent / "docs").rglob("*.md"):
        if page.name != "index.md":
            shown = re.sub(r"(?s)<!--.*?-->", "", page.read_text(encoding="utf-8"))
            assert not re.search(r"(?m)^```\{", shown), page

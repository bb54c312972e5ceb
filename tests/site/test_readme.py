import re

from readme import README, refreshed
from support import squeezed

from jaxcrimes.crimes import CRIMES


def test_the_readme_shows_todays_verdict_and_crimes():
    text = README.read_text(encoding="utf-8")
    # Versions of rich differ in the gaps between columns.
    assert squeezed(text) == squeezed(refreshed()), "Run `nox -s readme`."
    assert "for t in range(n_steps):" in text
    links = re.findall(r"\]\(([^):#]+)[)#]", text)
    assert len(links) > len(CRIMES)
    assert [link for link in links if not (README.parent / link).exists()] == []


def test_every_page_but_the_front_one_reads_well_on_a_git_host():
    for page in (README.parent / "docs").rglob("*.md"):
        if page.name != "index.md":
            shown = re.sub(r"(?s)<!--.*?-->", "", page.read_text(encoding="utf-8"))
            assert not re.search(r"(?m)^```\{", shown), page

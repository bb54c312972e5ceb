"""The crimes: one for each file in `pages/`, which names and explains it."""

from __future__ import annotations

import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

FOLLOW_THE_SHAPE = (
    "Find the first line whose shape is not the one that you meant, and mend it there."
)
# Stands for advice that a kata keeps back. A screen leaves it out.
SEE_THE_HINTS = (
    "Finding the change is this kata's exercise. Its hints lead there, a step at a time."
)
_PAGES = Path(__file__).parent / "pages"
_PACKAGE = Path(__file__).parents[1]
_RULE_ID = re.compile(r'rule\(\s*"([^"]+)"')
_EXAMPLE = re.compile(r"^```python (\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class ErrorSection:
    """One of a page's `[[errors]]`.

    Attributes:
        message: Names a pattern in the table of messages. Without it the class is only listed.
        says: A piece of the real text, for the page to show.
        also: Other crimes that raise the same.
        needs_jax: Python or NumPy says the same, so a traceback must show that JAX took part.
        called: A pattern for the function of JAX that the failing line called.
        line: A pattern for the failing line.
        detail: Names a second pattern in the table of messages. An entry with any of these three
            is for an error that shows one of them, and then replaces the entry that has none.
    """

    exception: str
    meaning: str
    message: str = ""
    says: str = ""
    fix: str = ""
    also: tuple[str, ...] = ()
    needs_jax: bool = False
    called: str = ""
    line: str = ""
    detail: str = ""

    @property
    def markdown(self) -> str:
        return f"### {self.exception}: `` {self.says} ``\n\n{self.meaning} {self.fix}\n\n"


@dataclass(frozen=True)
class Crime:
    """One that `is_measured` only costs time or memory, and `profile` is what finds it.

    `measure` names the number in which its buggy and fixed examples must differ on the site.
    """

    number: int
    slug: str
    title: str
    looks_like: str
    remedy: str
    errors: tuple[ErrorSection, ...] = ()
    is_measured: bool = False
    measure: str = ""

    @property
    def heading(self) -> str:
        return f"Crime {self.number}: {self.title}"

    @property
    def rule_ids(self) -> list[str]:
        """Read from the text of its rules' files, since importing them would load JAX."""
        name = self.slug.replace("-", "_")
        files = [*_PACKAGE.glob(f"*/rules/{name}.py"), *_PACKAGE.glob(f"*/rules/{name}/**/*.py")]
        return sorted({id for file in files for id in _RULE_ID.findall(file.read_text("utf-8"))})

    @property
    def examples(self) -> dict[str, str]:
        """The whole programs in its explanation, by role: `buggy`, `fixed` and `legal`."""
        return dict(_EXAMPLE.findall(self._page()))

    @property
    def explanation(self) -> str:
        """Ordinary Markdown."""
        labels = {"buggy": "**Buggy:**\n\n", "fixed": "**Fixed:**\n\n", "legal": ""}
        return self.with_examples(lambda role, code: f"{labels[role]}```python\n{code}```")

    def with_examples(self, write: Callable[[str, str], str]) -> str:
        """The explanation, with each example replaced by `write(role, code)`."""
        return _EXAMPLE.sub(lambda match: write(match[1], match[2]), self._page())

    def _page(self) -> str:
        text = _read_page(_PAGES / f"{self.slug}.md")[1]
        sections = "".join(section.markdown for section in self.errors if section.says)
        messages = f"## Each message\n\n{sections}" if sections else ""
        rules = (
            f"## Rules\n\nTo let a line off, end it with `# jaxcrimes: ignore[{self.slug}]`, or "
            "put one rule's id in the brackets:\n\n"
        )
        rules += "".join(f"- `{id}`\n" for id in self.rule_ids)
        return text.replace("## Disguises\n", f"{messages}## Disguises\n", 1) + f"\n{rules}"


def _read_page(path: Path) -> tuple[str, str]:
    """Its header, which is TOML between two lines of `+++`, and its Markdown."""
    _, header, text = path.read_text(encoding="utf-8").split("+++\n", 2)
    return header, text.lstrip()


def _crime_of(page: Path) -> Crime:
    header = tomllib.loads(_read_page(page)[0])
    sections = (each | {"also": tuple(each.get("also", ()))} for each in header.pop("errors", ()))
    return Crime(slug=page.stem, errors=tuple(ErrorSection(**each) for each in sections), **header)


CRIMES = tuple(sorted(map(_crime_of, _PAGES.glob("*.md")), key=lambda crime: crime.number))
_BY_SLUG = {crime.slug: crime for crime in CRIMES}


def crime_named(slug: str) -> Crime:
    return _BY_SLUG[slug]

"""Turns Markdown that reads well on a git host into the MyST that the site is built from."""

from __future__ import annotations

import re

_FENCE = re.compile(r"^(`{3,})(.*)\n((?s:.*?))^\1$", re.MULTILINE)
_RUN = re.compile(r"python run(?: raises=(\w+))?")
_SITE_ONLY = re.compile(r"^<!-- site\n((?s:.*?))^-->$", re.MULTILINE)
_GIT_HOST_ONLY = re.compile(r"^<!-- git host -->\n(?:.+\n)*", re.MULTILINE)
_CRIME_SOURCE = re.compile(r"\]\(((?:\.\./)*)\.\./jaxcrimes/crimes/pages(?:/([\w-]+\.md))?\)")


def to_myst(page: str) -> str:
    """Mark the examples to run, reveal `<!-- site` comments, and link to the generated crimes."""
    page = _GIT_HOST_ONLY.sub("", _SITE_ONLY.sub(r"\1", page))
    page = _FENCE.sub(_run_directive, page)
    return _CRIME_SOURCE.sub(lambda link: f"]({link[1]}crimes/{link[2] or 'index.md'})", page)


def programs_in(myst: str) -> list[str]:
    blocks = (fence[3] for fence in _FENCE.finditer(myst) if fence[2] == "{run}")
    return [re.sub(r"\A:raises:.*\n", "", block) for block in blocks]


def _run_directive(fence: re.Match[str]) -> str:
    marks, opening, body = fence.groups()
    if (run := _RUN.fullmatch(opening)) is None:
        return fence[0]
    option = f":raises: {run[1]}\n" if run[1] else ""
    return f"{marks}{{run}}\n{option}\n{body}{marks}"

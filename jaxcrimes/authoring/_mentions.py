"""Finds the files that a script or a brief names."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from urllib.parse import unquote

from jaxcrimes.course import read_source

_LINK = re.compile(
    r"""\]\(<?([^)>#]+?)>?(?:\s+"[^"]*")?\)|(?:src|href)=["']([^"']+)|^\[.+\]: +(\S+)""",
    re.MULTILINE,
)


def linked_from(text: str, folder: Path, files: Collection[Path]) -> set[Path]:
    """The `files` that Markdown in `folder` links to or shows."""
    targets = (unquote("".join(groups)) for groups in _LINK.findall(text))
    return {Path(os.path.normpath(folder / target)) for target in targets} & {*files}


def named_in(script: Path, files: Collection[Path]) -> set[Path]:
    """The `files` in the script's folder whose path it spells out in strings, whole or in parts."""
    nodes = list(_nodes(script))
    comments = {node.value for node in nodes if isinstance(node, ast.Expr)}
    values = (n.value for n in nodes if isinstance(n, ast.Constant) and n not in comments)
    words = {word for text in values if isinstance(text, str) for word in re.split(r"[/\\]", text)}
    inside = (file for file in files if file.is_relative_to(script.parent))
    return {file for file in inside if words.issuperset(file.relative_to(script.parent).parts)}


def imported_by(script: Path, folders: Collection[Path], files: Collection[Path]) -> set[Path]:
    """The `files` that its `import` statements would find in one of the `folders`."""
    modules: list[str] = []
    for node in _nodes(script):
        if isinstance(node, ast.Import | ast.ImportFrom):
            modules += (f"{getattr(node, 'module', None) or ''}.{a.name}" for a in node.names)
    paths = [Path(*module.split(".")) for module in modules]
    found = (folder / step for folder in folders for p in paths for step in (p, *p.parents[:-1]))
    return {f for path in found for f in (path.with_suffix(".py"), path / "__init__.py")} & {*files}


def _nodes(script: Path) -> Iterator[ast.AST]:
    """None, if it is no Python. `author check` reports that."""
    try:
        return ast.walk(ast.parse(read_source(script)))
    except (SyntaxError, ValueError):
        return iter(())

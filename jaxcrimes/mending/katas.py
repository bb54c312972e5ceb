"""Tells a kata's file from a program. A learner gets no edit, since finding it is the exercise."""

from __future__ import annotations

import ast
import linecache
from pathlib import Path

from jaxcrimes.course import kata_id_in, load_course
from jaxcrimes.source import syntax_tree


def is_kata(file: str) -> bool:
    """By its name, for any pack; or by a built-in kata's function, wherever that was copied to."""
    path = Path(file)
    if "kata" in path.name.lower() and kata_id_in(path.name):
        return True
    if path.with_name("kata.toml").is_file():
        return True
    text = "".join(linecache.getlines(file))
    return any(
        _signatures(ast.parse(kata.starter), kata.function)
        & _signatures(syntax_tree(file) or ast.Pass(), kata.function)
        for kata in load_course(None).katas
        if f"def {kata.function}" in text
    )


def _signatures(tree: ast.AST, name: str) -> set[tuple[str, ...]]:
    found = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef) and n.name == name)
    return {tuple(each.arg for each in function.args.args) for function in found}

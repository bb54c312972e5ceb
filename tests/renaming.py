"""Gives a program misleading names, and every import an alias, without moving a line."""

import ast
import collections
import itertools
import re

# Words that a reader might take for a hint of what the code is for.
HINTS = ["test_noise", "eval_key", "mask", "mean", "trace_sum", "same", "shared_jit", "warm_eps"]
# An alias for a name that may be missing would fail at the import, and not on its line.
MISSING = {"manual_seed", "init"}


def renamed(source):
    tree = ast.parse(source)
    nodes = list(ast.walk(tree))
    lines = [line.encode() for line in source.splitlines()]
    counter, hints = itertools.count(), itertools.cycle(HINTS)
    fresh = collections.defaultdict(lambda: f"{next(hints)}_{next(counter)}")
    imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
    imported = {
        alias.asname or alias.name: node
        for node in imports
        for alias in node.names
        if alias.asname or "." not in alias.name
    }
    free = (_bound_names(nodes) | imported.keys()) - _fixed_names(nodes)
    edits, aliases = [], collections.defaultdict(dict)

    def replace(node, text):
        edits.append((node.lineno, node.col_offset, node.end_col_offset, text))

    def visit(node):
        called = node.func if isinstance(node, ast.Call) else None
        path = ast.unparse(called).split(".") if isinstance(called, ast.Attribute) else [""]
        is_imported = path[0] in free and path[0] in imported and all(map(str.isidentifier, path))
        if is_imported and path[-1] not in MISSING:
            # As `from jax.numpy import unique as other` would.
            name = fresh[".".join(path)]
            aliases[imported[path[0]]][name] = ".".join([fresh[path[0]], *path[1:]])
            replace(called, name)
        else:
            called = None
        if isinstance(node, ast.Name) and node.id in free:
            replace(node, fresh[node.id])
        elif isinstance(node, ast.arg) and node.arg in free:
            start = node.col_offset
            edits.append((node.lineno, start, start + len(node.arg), fresh[node.arg]))
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node.name in free:
            start = re.search(rb"(def|class) ", lines[node.lineno - 1]).end()
            edits.append((node.lineno, start, start + len(node.name), fresh[node.name]))
        elif isinstance(node, ast.Global | ast.Nonlocal):
            names = ", ".join(fresh[name] if name in free else name for name in node.names)
            replace(node, f"{type(node).__name__.lower()} {names}")
        elif isinstance(node, ast.alias) and (name := node.asname or node.name) in free:
            replace(node, f"{node.name} as {fresh[name]}")
        for child in ast.iter_child_nodes(node):
            if child is not called:
                visit(child)

    visit(tree)
    for node, names in aliases.items():
        text = "".join(f"; {name} = {target}" for name, target in names.items())
        edits.append((node.end_lineno, node.end_col_offset, node.end_col_offset, text))
    for line, start, end, text in sorted(edits, reverse=True):
        lines[line - 1] = lines[line - 1][:start] + text.encode() + lines[line - 1][end:]
    return b"\n".join(lines).decode()


def _bound_names(nodes):
    stored = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    defined = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    return stored | defined | {n.arg for n in nodes if isinstance(n, ast.arg)}


def _fixed_names(nodes):
    """Those that are also spelled in a string, a keyword or an attribute, or belong to a class."""
    fixed = set()
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            fixed.add(node.value)
        elif isinstance(node, ast.keyword):
            fixed.add(node.arg)
        elif isinstance(node, ast.ExceptHandler):
            fixed.add(node.name)
        elif isinstance(node, ast.alias) and not node.asname and "." in node.name:
            fixed.add(node.name.partition(".")[0])
        elif isinstance(node, ast.ClassDef):
            for member in node.body:
                is_method = isinstance(member, ast.FunctionDef)
                fixed |= {member.name} if is_method else _bound_names(list(ast.walk(member)))
    return fixed

"""Rewrites a program without changing what it does, and remembers where each statement was."""

import ast
import io
import itertools
import random
import tokenize

UNRELATED = """
def _never_called(gauges, flags):
    import time, numpy
    if numpy.isnan(gauges).any():
        return numpy.nanmean(numpy.where(flags, gauges, 0)) - time.time()
    return (flags ^ flags >> 3) % 7, gauges.block_until_ready()
"""
MISLEADING = " jit trace compile mask nan "
COMPUTED = (ast.Call, ast.BinOp, ast.Compare, ast.Subscript)
Function = ast.FunctionDef


class Rewriter:
    """Each public method takes a statement, and returns those that replace it."""

    def __init__(self, seed):
        self.draw, self.helpers, self._numbers = random.Random(seed), [], itertools.count()

    def name_an_intermediate(self, statement, variables):
        choices = list(_evaluated_first(statement)) if _is_simple(statement) else []
        if not choices:
            return [statement]
        part, name = self.draw.choice(choices), self._fresh("part")
        return [_parsed(f"{name} = X", statement, part), _replaced(statement, part, ast.Name(name))]

    def pass_through_a_container(self, statement, variables):
        if not (_gives_a_value(statement) and self.draw.random() < 0.7):
            return [statement]
        box, (display, key) = self._fresh("box"), self.draw.choice([("[X]", 0), ("{'v': X}", "v")])
        packing = _parsed(f"{box} = {display}", statement, statement.value)
        statement.value = ast.parse(f"{box}[{key!r}]", mode="eval").body
        return [packing, statement]

    def extract_a_helper(self, statement, variables):
        if not (_gives_a_value(statement) and self.draw.random() < 0.6):
            return [statement]
        nodes = list(ast.walk(statement.value))
        names = {node.id for node in nodes if isinstance(node, ast.Name)}
        if "super" in names or any(isinstance(node, ast.NamedExpr | ast.Lambda) for node in nodes):
            return [statement]
        own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
        call = f"{self._fresh('helper')}({', '.join(sorted(names & variables - own))})"
        self.helpers.append(_parsed(f"def {call}:\n return X", statement, statement.value))
        statement.value = ast.parse(call, mode="eval").body
        return [statement]

    def add_noise(self, statement, variables):
        """Unrelated code, misleading words in what is printed, and `logging` for `print`."""
        self.helpers = self.helpers or [
            _parsed(code, statement) for code in (UNRELATED, "import logging as _logging")
        ]
        match statement:
            case ast.Expr(ast.Call(ast.Name("print"), arguments, []) as call):
                for node in arguments:
                    for piece in getattr(node, "values", [node]):
                        if isinstance(piece, ast.Constant) and isinstance(piece.value, str):
                            piece.value = self.draw.choice([MISLEADING + piece.value, "text"])
                is_plain = not any(isinstance(node, ast.Starred) for node in arguments)
                if is_plain and self.draw.random() < 0.5:
                    call.func = ast.parse("_logging.warning", mode="eval").body
                    call.args = [ast.Constant("%s " * len(arguments)), *arguments]
        code = self.draw.choice(["_spare = 1 << 4", "_logging.info('a step')", "_spare = 7 % 3"])
        is_harmless = "logging" not in code or not variables
        return [_parsed(code, statement)] * (_is_simple(statement) and is_harmless) + [statement]

    def _fresh(self, stem):
        return f"{stem}_{next(self._numbers)}"


REWRITES = ("name_an_intermediate", "pass_through_a_container", "extract_a_helper", "add_noise")


def rewritten(source, how, seed):
    """The new source, and for each of its lines the first line of the statement it came from."""
    tree, rewriter = ast.parse(source), Rewriter(f"{seed} {how} {source}")

    def visit(node, variables):
        if isinstance(node, Function):
            variables = variables | _variables_of(node)
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            block = getattr(node, field, [])
            for inner in block:
                visit(inner, variables)
            # A class body's variables would become fields.
            if not isinstance(node, ast.ClassDef) and field not in ("handlers", "cases"):
                block[:] = [new for old in block for new in getattr(rewriter, how)(old, variables)]

    visit(tree, set())
    at = sum(getattr(node, "module", "") == "__future__" for node in tree.body)
    tree.body[at:at] = rewriter.helpers
    lines = ast.unparse(tree).splitlines()
    before = statement_lines(tree)
    pairs = zip(_statements(ast.parse("\n".join(lines))), before, strict=True)
    origins = {line: old for new, old in pairs for line in _own_lines(new)}
    comments = {
        first_lines(source).get(token.start[0]): token.string
        for token in tokenize.generate_tokens(io.StringIO(source).readline)
        if token.type == tokenize.COMMENT
    }
    for line, old in origins.items():
        lines[line - 1] += f"  {comments[old]}" if old in comments else ""
    return "\n".join(lines), origins


def first_lines(source):
    """For each line, the first line of its statement."""
    statements = _statements(ast.parse(source))
    return {line: each.lineno for each in statements for line in _own_lines(each)}


def statement_lines(tree):
    return [statement.lineno for statement in _statements(tree)]


def _statements(tree):
    return [node for node in _in_order(tree) if isinstance(node, ast.stmt)]


def _in_order(node):
    yield node
    for child in ast.iter_child_nodes(node):
        yield from _in_order(child)


def _own_lines(statement):
    first = min(node.lineno for node in [statement, *getattr(statement, "decorator_list", ())])
    return range(first, statement.end_lineno + 1)


def _variables_of(function):
    nodes = list(ast.walk(function))
    names = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    names |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    names |= {n.name for n in nodes[1:] if isinstance(n, Function | ast.ClassDef)}
    return names | {n.asname or n.name.partition(".")[0] for n in nodes if isinstance(n, ast.alias)}


def _is_simple(statement):
    is_docstring = isinstance(getattr(statement, "value", None), ast.Constant | None)
    return isinstance(statement, ast.Assign | ast.Return | ast.Expr) and not is_docstring


def _gives_a_value(statement):
    return isinstance(statement, ast.Assign | ast.Return) and isinstance(statement.value, COMPUTED)


def _evaluated_first(statement):
    """The parts that can be moved before the statement, as nothing else is computed before them."""
    node = statement.value
    while isinstance(node, (*COMPUTED, ast.Attribute, ast.Tuple, ast.keyword)):
        children = [c for c in ast.iter_child_nodes(node) if isinstance(c, ast.expr | ast.keyword)]
        computing = (c for c in children if any(isinstance(n, COMPUTED) for n in ast.walk(c)))
        parent, node = node, next(computing, None)
        # Nobody names the `x.at[i]` of `x.at[i].set(...)`.
        is_part_of_a_call = getattr(getattr(node, "value", None), "attr", "") == "at"
        if isinstance(node, COMPUTED) and not is_part_of_a_call:
            yield node
        if isinstance(parent, ast.Compare) and len(parent.ops) > 1:
            return


def _parsed(code, like, value=None):
    """A statement with `value` in place of X, that counts as being where `like` is."""
    (statement,) = ast.parse(code).body
    for node in list(ast.walk(statement)):
        if isinstance(node, ast.stmt):
            node.lineno = like.lineno
        elif isinstance(node, ast.Name) and node.id == "X" and isinstance(node.ctx, ast.Load):
            _replaced(statement, node, value)
    return statement


def _replaced(tree, old, new):
    class Replace(ast.NodeTransformer):
        def visit(self, node):
            return new if node is old else self.generic_visit(node)

    return Replace().visit(tree)

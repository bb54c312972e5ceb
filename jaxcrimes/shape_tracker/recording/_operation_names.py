"""What to call an operation, the same whether JAX ran it cold, warm or under a trace."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence

from jaxcrimes.source import Binding, Span, bindings_of

# A warm `jax.numpy` call binds nothing, so its primitive is known only from its name.
PRIMITIVE_OF = {
    "matmul": "dot_general",
    "dot": "dot_general",
    "tensordot": "dot_general",
    "inner": "dot_general",
    "vdot": "dot_general",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "true_divide": "div",
    "negative": "neg",
    "power": "pow",
    "absolute": "abs",
    "maximum": "max",
    "minimum": "min",
    "equal": "eq",
    "not_equal": "ne",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "bitwise_and": "and",
    "bitwise_or": "or",
    "where": "select_n",
    "astype": "convert_element_type",
    "swapaxes": "transpose",
    "moveaxis": "transpose",
    "ravel": "reshape",
    "broadcast_to": "broadcast_in_dim",
    "sigmoid": "logistic",
    "reduce_any": "reduce_or",
    "reduce_all": "reduce_and",
}
_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "subtract",
    ast.Mult: "multiply",
    ast.Div: "divide",
    ast.FloorDiv: "floor_divide",
    ast.Mod: "remainder",
    ast.Pow: "power",
    ast.MatMult: "matmul",
    ast.BitAnd: "bitwise_and",
    ast.BitOr: "bitwise_or",
    ast.BitXor: "bitwise_xor",
    ast.Eq: "equal",
    ast.NotEq: "not_equal",
    ast.Lt: "less",
    ast.LtE: "less_equal",
    ast.Gt: "greater",
    ast.GtE: "greater_equal",
}
# Operations whose result has the broadcast shape of their inputs, whatever those are.
ELEMENTWISE = {"add", "sub", "mul", "div", "pow", "integer_pow", "neg", "abs", "max", "min", "exp"}
ELEMENTWISE |= {"log", "log1p", "sqrt", "rsqrt", "square", "sin", "cos", "tanh", "logistic"}
ELEMENTWISE |= {"relu", "gelu", "silu", "clip", "select_n", "convert_element_type", "stop_gradient"}
ELEMENTWISE |= {"eq", "ne", "lt", "le", "gt", "ge", "and", "or", "softplus", "softmax"}
# What JAX does to prepare arguments: never the name of an operation that does something else.
_CONVERSIONS = {"convert_element_type", "device_put", "stage", "copy", "pvary", "reshard"}
_CONVERSIONS |= {"random_wrap", "random_unwrap"}
_PREPARATION = {"broadcast_in_dim", "squeeze", "broadcast_arrays"}
_CONTROL_FLOW = {"scan", "while", "cond"}
INDEXING = "index"


def called_name(node: ast.AST | None, resolve: Callable[[ast.expr], str | None]) -> str | None:
    """The function that an expression calls, or that its operator stands for.

    `resolve` gives the name of the function that a callee's expression stands for.
    """
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator) | ast.Compare(ops=[operator, *_]):
            return _OPERATORS.get(type(operator))
        case ast.Subscript():
            return INDEXING
        case ast.Attribute(attr=name):
            return name
        case ast.Call(func=ast.Call() as maker):
            return called_name(maker, resolve)
        case ast.Call(func=callee):
            return resolve(callee)
    return None


def unaliased(callee: ast.expr, file: str, hops: int = 4) -> str | None:
    """A callee's name after following `import ... as` and `short = long.name` in the source."""
    if isinstance(callee, ast.Name) and hops:
        match bindings_of(callee.id, Span.of_node(file, callee)):
            case [Binding(target=ast.alias(name=name))]:
                return name
            case [Binding(value=ast.Name() | ast.Attribute() as value)]:
                return unaliased(value, file, hops - 1)
    return _last_name(callee)


def _last_name(callee: ast.expr) -> str | None:
    callee = callee.value if isinstance(callee, ast.Subscript) else callee
    return getattr(callee, "attr", None) or getattr(callee, "id", None)


def written_name(node: ast.AST | None) -> str | None:
    """An operation as the user would name it: `sum`, `@` or `[...]`."""
    match node:
        case ast.BinOp(op=operator) | ast.AugAssign(op=operator):
            return ast.unparse(ast.BinOp(ast.Name(""), operator, ast.Name(""))).strip()
        case ast.Compare(ops=[comparison]):
            return ast.unparse(ast.Compare(ast.Name(""), [comparison], [ast.Name("")])).strip()
        case ast.Subscript(slice=index):
            return ast.unparse(ast.Subscript(ast.Name(""), index))
        case ast.Attribute(attr=name):
            return f".{name}"
    return called_name(node, _last_name)


def primitive_name(
    events: Sequence[str], composite: bool, written: Callable[[], str | None]
) -> str:
    """Name a step from the primitives and jitted functions it ran, or else as it was written."""
    names = [event.lstrip("_") for event in events]
    jobs = [name for name in names if name not in _CONVERSIONS] or names[-1:]
    name = ([job for job in jobs if job not in _PREPARATION] or jobs)[-1]
    is_one_job = len(jobs) == 1 or name in _CONTROL_FLOW or name.startswith("scatter")
    if composite or not is_one_job or name.startswith("custom_") or name in _CONVERSIONS:
        as_written = written()
        name = name if as_written in (None, INDEXING) else as_written or name
    return PRIMITIVE_OF.get(name, name)

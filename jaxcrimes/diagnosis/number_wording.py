"""Puts into words an operation that went wrong on particular numbers."""

from __future__ import annotations

import ast
import math
from collections.abc import Iterable, Sequence

from jaxcrimes.diagnosis.observers.nans.operands import Operand
from jaxcrimes.diagnosis.observers.nans.search import BadCall, Step
from jaxcrimes.evidence.code.ingredients import expression_at
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.stacks import Stack
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.source import Origin, Span, text_of

_SIGNS = {"add": "+", "add_any": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**", "rem": "%"}
_NAMES = {
    "acos": "arccos",
    "asin": "arcsin",
    "acosh": "arccosh",
    "atanh": "arctanh",
    "logistic": "sigmoid",
}
_LOG_OF_SIGMOID = (
    "Work from the sigmoid's input `z`: write `jax.nn.log_sigmoid(z)` for `log(p)`, and "
    "`jax.nn.log_sigmoid(-z)` for `log(1 - p)`."
)


def number(value: float, digits: int = 7) -> str:
    return "NaN" if math.isnan(value) else f"{value:.{digits}g}"


def calculation(operation: str, operands: Sequence[float], digits: int = 7) -> str:
    """Such as `0 / 0` or `log(-1)`."""
    numbers = [number(each, digits) for each in operands]
    if operation in _SIGNS and len(numbers) == 2:
        left, right = (f"({n})" if n.startswith("-") else n for n in numbers)
        return f"{left} {_SIGNS[operation]} {right}"
    if operation in ("integer_pow", "square") and numbers:
        return f"a power of {numbers[0]}"
    name = _NAMES.get(operation, operation)
    return f"{name}({', '.join(numbers)})" if numbers else f"its `{name}`"


def account(step: Step) -> str:
    node = next(iter(statement_path(step.stack[0])), None)
    if node and not step.operands and step.operation in ast.unparse(node):
        return f"{quote(node)} gives {number(step.result)}."
    share = f", for {step.share}" if step.share else ""
    result = number(step.result) + (f" in {step.dtype}" if step.is_out_of_range else "")
    shown = calculation(step.operation, step.operands)
    return f"In {quote(node) if node else 'this line'}, {shown} gives {result}{share}."


def values_there(variables: Iterable[Operand], span: Span) -> tuple[str, ...]:
    """Such as "`p` is 1 there, from sigmoid(17.4) on line 9"."""
    lines = []
    for each in variables:
        line = f"{each.code} is {number(each.number)} there"
        if each.made_at and each.made_from and each.made_by != "select_n":
            place = "" if each.made_at.file == span.file else f" of {each.made_at.file}"
            made = calculation(each.made_by, each.made_from)
            line += f", from {made} on line {each.made_at.line}{place}"
        lines.append(line)
    return tuple(dict.fromkeys(lines))


def stable_logarithm(stack: Stack, variables: Iterable[Operand]) -> str:
    """The advice for a logarithm of a softmax or a sigmoid that was rounded to 0; otherwise ""."""
    match statement_path(stack[0]):
        case [ast.Call(args=[argument]), *_]:
            made = expression_at(argument, stack).made()
            if isinstance(made.node, ast.Call) and made.scope.api_name(made.node) == "softmax":
                given = ", ".join(map(text_of, (*made.node.args, *made.node.keywords)))
                return f"Take the logarithm in the same step: `jax.nn.log_softmax({given})`."
    is_sigmoid = any(each.made_by == "logistic" and each.number in (0, 1) for each in variables)
    return _LOG_OF_SIGMOID * is_sigmoid


def first_call(call: BadCall | None) -> str:
    """Sentences to end a message with, each after a space."""
    if call is None:
        return ""
    said = f" It first happens in call {call.number}, counting from 1." if call.number > 1 else ""
    return said + (f" The inputs of that call are in {call.saved_in}." if call.saved_in else "")


def where_called(call: BadCall | None) -> list[Origin]:
    stack = call.stack[:1] if call and call.number > 1 else ()
    return [Origin(at.file, at.line, f"call {call.number} is made here") for at in stack if call]

"""The expression that failed in one frame, and the arrays that went into it."""

from __future__ import annotations

import ast
import dis
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, is_dataclass, replace
from functools import cached_property
from itertools import islice, takewhile
from types import FrameType
from typing import Any

from jaxcrimes._jax_compat.refused_calls import RefusedCall, is_reflected_operator, refused_call
from jaxcrimes._jax_compat.tracebacks import is_jax_file
from jaxcrimes.shape_tracker.recording import (
    Recorder,
    Shape,
    Value,
    arrays_in,
    called_name,
    is_array,
)
from jaxcrimes.source import (
    UNKNOWN,
    Origin,
    Span,
    bound_names,
    defined_as,
    enclosing_nodes,
    evaluate,
    peek_locals,
    text_of,
    variables_of,
)

# The indices, dict keys and field names that lead to a leaf of nested containers.
Keys = tuple[int | str, ...]
_MOST_OPERANDS, _MOST_LEAVES = 16, 2000


@dataclass(eq=False)
class Argument:
    """An operand while it is being explained. `array` is None if only its shape is known."""

    name: str
    shape: Shape
    dtype: Any = None
    array: Any = None
    value: Value | None = None
    # How a message refers to it, when its name in backticks is not enough.
    description: str | None = None
    # The line that the syntax shows it to come from, for a value that no operation made.
    written_at: list[Origin] = field(default_factory=list)
    # The expression that gave it, or that gave the containers in which `keys` lead to it.
    node: ast.expr | None = None
    keys: Keys = ()

    def __str__(self) -> str:
        return self.description or f"`{self.name}`"


@dataclass
class FailedCall:
    """What one frame of the traceback was doing, which is all that a rule is given.

    `below` holds the library frames under it, `text` is the error's message, and `function` is
    the JAX or NumPy function, method or operator that it called, under whatever alias.
    """

    frame: FrameType
    span: Span
    below: list[FrameType]
    text: str
    recorder: Recorder | None
    node: ast.AST | None = field(init=False)
    function: str | None = field(init=False)
    arguments: list[Argument] = field(init=False)

    def __post_init__(self) -> None:
        nodes = enclosing_nodes(self.span)
        self.statement = next((node for node in nodes if isinstance(node, ast.stmt)), None)
        self.node = nodes[0] if nodes else None
        if self.span.column is None:
            self.node = _only_operation(self.statement)
        self.callee = next(iter(self.below), None)
        self.variables = variables_of(self.frame)
        if not self.frame.f_code.co_name.endswith(("comp>", "<genexpr>")):
            # From Python 3.12 a comprehension has no frame, and its names are given back their
            # outer values as the error leaves it.
            self.variables.maps[0].update(dict.fromkeys(_loop_names(nodes), UNKNOWN))
        self.function = called_name(self.node, self._function_name)
        # In a library's frame, this gives the user's operand that one stands for.
        self.for_user: Callable[[Argument], Argument] = lambda argument: argument
        self.leaves = self._read_arguments()
        self.arguments = self.leaves[:_MOST_OPERANDS]

    @cached_property
    def refused(self) -> RefusedCall:
        """What JAX's frames, after those of any other library, hold of the call."""
        return refused_call(list(takewhile(_is_jax_frame, reversed(self.below)))[::-1])

    @property
    def node_span(self) -> Span | None:
        return Span.of_node(self.span.file, self.node) if isinstance(self.node, ast.expr) else None

    def _function_name(self, callee: ast.expr) -> str | None:
        if isinstance(callee, ast.Attribute):
            owner = evaluate(callee.value, self.variables)
            if owner is UNKNOWN or is_array(owner) or defined_as(owner)[0] in ("jax", "numpy"):
                return callee.attr
        package, name = defined_as(evaluate(callee, self.variables))
        return name if package in ("jax", "numpy") else None

    def given(self, keyword: str, position: int | None = None) -> ast.expr | None:
        """The expression for one argument of the call."""
        if not isinstance(self.node, ast.Call):
            return None
        found = [item.value for item in self.node.keywords if item.arg == keyword]
        return next(iter(found + (self.node.args[position:] if position is not None else [])), None)

    def option(self, keyword: str, position: int | None = None, default: Any = None) -> Any:
        """The value of one argument of the call, `default` if it is absent, or `UNKNOWN`."""
        node = self.given(keyword, position)
        return default if node is None else evaluate(node, self.variables)

    def argument(self, name: str, array: Any, description: str | None = None) -> Argument:
        value = self.recorder.values.find(array, self.frame) if self.recorder else None
        return Argument(name, tuple(array.shape), array.dtype, array, value, description)

    def read(self, node: ast.expr, passed: Any = UNKNOWN) -> list[Argument]:
        """The arrays that an expression gave. `passed` is what the callee received for it."""
        if isinstance(node, ast.Starred):
            return self.read(node.value)
        if isinstance(node, ast.Tuple | ast.List):
            fits = isinstance(passed, tuple | list) and len(passed) == len(node.elts)
            items = passed if fits else [UNKNOWN] * len(node.elts)
            return [a for pair in zip(node.elts, items, strict=True) for a in self.read(*pair)]
        result = evaluate(node, self.variables)
        result = passed if result is UNKNOWN else result
        name = text_of(node)
        if result is not UNKNOWN:
            leaves = islice(_leaves(name, result, ()), _MOST_LEAVES)
            return [
                replace(self.argument(path, leaf), node=node, keys=keys)
                for path, leaf, keys in leaves
            ]
        if (value := self.recorded(node)) is not None:
            return [Argument(name, value.shape, value.aval.dtype, value(), value, node=node)]
        if isinstance(node, ast.Attribute) and node.attr == "T":
            owners = self.read(node.value)[:1]
            return [Argument(name, owner.shape[::-1], owner.dtype, node=node) for owner in owners]
        return []

    def _read_arguments(self) -> list[Argument]:
        if self.node is None:
            passed = _passed(self.callee, trust_all=True)[0] if self.callee else []
            numbered = enumerate(arrays_in(passed), 1)
            return [self.argument("", array, f"operand {number}") for number, array in numbered]
        receiver, positional, keywords = operand_nodes(self.node)
        values, by_keyword = self._received(receiver, positional)
        found = self.read(receiver, values[0]) if receiver is not None else []
        if len(found) != 1 or found[0].keys or found[0].node is not receiver:
            found = []  # a method of a container is no operation on the arrays in it
        for node, passed in zip(positional, values[1:], strict=True):
            found += self.read(node, passed)
        for keyword, node in keywords.items():
            found += self.read(node, by_keyword.get(keyword, UNKNOWN))
        return found

    def _received(
        self, receiver: ast.expr | None, positional: list[ast.expr]
    ) -> tuple[list[Any], dict[str, Any]]:
        """What the callee received for the receiver and each argument, where that is certain."""
        nothing = [UNKNOWN] * (len(positional) + 1)
        if self.callee is None or any(isinstance(node, ast.Starred) for node in positional):
            return nothing, {}
        # An operator's method replaces an operand only by the same one as an array.
        values, by_keyword = _passed(self.callee, trust_all=not isinstance(self.node, ast.Call))
        known = [evaluate(node, self.variables) for node in positional]
        code = self.callee.f_code
        if not isinstance(self.node, ast.Call):
            # An operator calls a method of either operand, and only a known one tells which.
            orders = [values[:2], values[1::-1]] if len(values) > 1 else []
            is_reflected = is_reflected_operator(self.callee)
            candidates = [[UNKNOWN, *order] for order in orders[:: -1 if is_reflected else 1]]
        elif code.co_argcount == 0:
            extra = len(values) - len(positional)
            candidates = [[UNKNOWN, *values[max(extra, 0) :]]]
        elif receiver is not None and not inspect.ismodule(evaluate(receiver, self.variables)):
            candidates = [values]
        else:
            is_method = code.co_varnames[0] in ("self", "cls")
            candidates = [values if is_method else [UNKNOWN, *values]]
        for candidate in candidates:
            candidate = (candidate + nothing)[: len(nothing)]
            pairs = zip(known, candidate[1:], strict=True)
            if all(a is b or b is UNKNOWN or not is_array(a) for a, b in pairs):
                return candidate, by_keyword
        return nothing, {}

    def recorded(self, node: ast.expr, in_any_function: bool = False) -> Value | None:
        """The result of the latest step that this very expression ran."""
        if self.recorder is None:
            return None
        last_line = node.end_lineno or node.lineno
        for step in reversed(self.recorder.recent[-64:]):
            is_in_reach = in_any_function or step.code is self.frame.f_code
            is_near = is_in_reach and step.span.end_line == last_line
            # Looping over an expression's result has the span of the expression too.
            is_loop = dis.opname[step.code.co_code[step.offset]].endswith("_ITER")
            if is_near and not is_loop and step.node is node:
                return step.outputs[0] if len(step.outputs) == 1 else None
        return None


def _is_jax_frame(frame: FrameType) -> bool:
    return is_jax_file(frame.f_code.co_filename)


def _loop_names(nodes: list[ast.expr | ast.stmt]) -> list[str]:
    """The names that the comprehensions among these nodes bind."""
    loops = [loop for node in nodes for loop in getattr(node, "generators", ())]
    return [name for loop in loops for name in bound_names(loop)]


def _only_operation(statement: ast.stmt | None) -> ast.AST | None:
    """Without columns, the operation that failed is known only if the statement has just one."""
    if statement is None or hasattr(statement, "body"):
        return None
    kinds = ast.Call | ast.BinOp | ast.Compare | ast.Subscript | ast.AugAssign
    operations = [node for node in ast.walk(statement) if isinstance(node, kinds)]
    return operations[0] if len(operations) == 1 else None


def operand_nodes(node: ast.AST) -> tuple[ast.expr | None, list[ast.expr], dict[str, ast.expr]]:
    """An operation's receiver, its positional operands and its keyword operands."""
    match node:
        case ast.BinOp(left=left, right=right) | ast.Compare(left=left, comparators=[right]):
            return None, [left, right], {}
        case ast.AugAssign(target=left, value=right) | ast.Subscript(value=left, slice=right):
            return None, [left, right], {}
        case ast.Name():
            return None, [node], {}
        case ast.Attribute(value=owner) | ast.For(iter=owner):
            return None, [owner], {}
        case ast.Call(func=callee, args=args, keywords=keywords):
            receiver = callee.value if isinstance(callee, ast.Attribute) else None
            match receiver:
                case ast.Subscript(value=ast.Attribute(value=updated, attr="at")):
                    receiver = updated
            return receiver, args, {item.arg: item.value for item in keywords if item.arg}
    return None, [], {}


def _passed(frame: FrameType, trust_all: bool = False) -> tuple[list[Any], dict[str, Any]]:
    """A frame's positional and keyword arguments; `UNKNOWN` for those it may have replaced."""
    code = frame.f_code
    stores = (i.argval for i in dis.get_instructions(code) if i.opname.startswith("STORE_"))
    rebound = {name for names in stores for name in (names if type(names) is tuple else [names])}
    variables = {k: v for k, v in peek_locals(frame).items() if trust_all or k not in rebound}
    names, star, double_star = inspect.getargs(code)
    values = [variables.get(name, UNKNOWN) for name in names[: code.co_argcount]]
    by_keyword = {name: variables[name] for name in names if name in variables}
    return [*values, *variables.get(star or "", ())], by_keyword | variables.get(
        double_star or "", {}
    )


def _leaves(name: str, tree: Any, keys: Keys) -> Iterator[tuple[str, Any, Keys]]:
    """The arrays in nested containers, each with the expression and the keys that reach it."""
    if is_array(tree):
        yield name, tree, keys
    elif hasattr(type(tree), "__jax_array__"):  # a box around an array, such as `nnx.Param`
        boxed = (inspect.getattr_static(tree, box, None) for box in ("_raw_value", "raw_value"))
        stored = (b.__get__(tree) if inspect.ismemberdescriptor(b) else b for b in boxed)
        yield from [(name, array, keys) for array in stored if is_array(array)][:1]
    elif len(keys) < 6 and (is_dataclass(type(tree)) or hasattr(type(tree), "_fields")):
        fields = tree._asdict() if hasattr(type(tree), "_asdict") else getattr(tree, "__dict__", {})
        for key, item in fields.items():
            yield from _leaves(f"{name}.{key}", item, (*keys, key))
    elif len(keys) < 6 and isinstance(tree, dict | tuple | list):
        for key, item in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from _leaves(f"{name}[{key!r}]", item, (*keys, key))

"""A call in the user's code: the function behind any wrappers, and what each parameter got."""

from __future__ import annotations

import ast
import functools
import inspect
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax

from jaxcrimes.evidence.code.containers import Path
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import Frames
from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper, callee_of
from jaxcrimes.source import UNKNOWN, Function, Origin, Span, arguments_of

# The parameters that take each loop's body and its first carry.
_LOOPS = {
    "scan": ("f", "init"),
    "while_loop": ("body_fun", "init_val"),
    "fori_loop": ("body_fun", "init_val"),
}


@dataclass(frozen=True)
class Leaf:
    """One leaf of an argument. `name` is the code that reaches it, such as `batch["label"]`."""

    argument: Argument
    name: str
    path: Path
    value: Any

    @property
    def made(self) -> Expression | None:
        """The earliest of the user's expressions that is known to have made it."""
        expression = self.argument.expression
        return expression.made(self.path) if expression else None

    def origins(self, note: str = "") -> tuple[Origin, ...]:
        """The line that made it, unless that is unknown or is the line of the call."""
        made, given = self.made, self.argument.expression
        if not (made and given) or (made.file, made.span.line) == (given.file, given.span.line):
            return ()
        return (made.origin(note or f"`{self.name}` is made here"),)


@dataclass(frozen=True)
class Argument:
    """What one parameter got.

    Attributes:
        parameter: The function's own name for it, `args[1]` for part of a `*args`, or "".
        position: Its place among the call's positional arguments, or None for a keyword. The
            object of a method has position 0.
        expression: The code that gave it.
        value: It, or a part of it, may be UNKNOWN.
        is_receiver: Whether it is the object whose method is called.
    """

    parameter: str
    position: int | None
    expression: Expression | None
    value: Any
    is_receiver: bool = False

    @classmethod
    def of(
        cls, code: Expression, received: object = UNKNOWN, is_receiver: bool = False
    ) -> Argument:
        """An operand that has no parameter. `received` is what the callee got for it."""
        return cls("", None, code, _better(code.value, received), is_receiver)

    @property
    def items(self) -> list[Argument]:
        """The items, if it is written as a tuple or a list."""
        if (code := self.expression) is None or not isinstance(code.node, ast.Tuple | ast.List):
            return []
        parts = [part.value if isinstance(part, ast.Starred) else part for part in code.node.elts]
        fits = isinstance(self.value, tuple | list) and len(self.value) == len(parts)
        values = self.value if fits else [UNKNOWN] * len(parts)
        return list(map(Argument.of, map(code.beside, parts), values))

    @property
    def name(self) -> str:
        """The user's code for it where that is short, and otherwise the parameter's name."""
        node = self.expression.node if self.expression else None
        is_lookup = isinstance(node, ast.Name | ast.Attribute | ast.Subscript)
        if self.expression and (is_lookup or not self.parameter):
            return self.expression.text
        return self.parameter or f"argument {self.position}"

    @property
    def whole(self) -> Leaf:
        return Leaf(self, self.name, (), self.value)

    @functools.cached_property
    def leaves(self) -> list[Leaf]:
        try:
            found = jax.tree.leaves_with_path(self.value)
        except Exception:  # A dict whose keys cannot be sorted, or a faulty flatten function.
            return [self.whole]
        return [Leaf(self, self.name + path_text(k), plain_path(k), leaf) for k, leaf in found]


@dataclass(frozen=True)
class UserCall:
    """One call, as the user wrote it. It may be of their own function or of a library's."""

    expression: Expression
    callee: Callee
    arguments: tuple[Argument, ...]
    # What the callee got as `self`, where the syntax does not tell.
    received_self: Any = UNKNOWN

    @classmethod
    def in_frames(cls, frames: Frames, below: FrameType | None = None) -> UserCall | None:
        """The call that the last of the frames is making."""
        call = Expression.running(frames)
        return cls.at(call, below) if call and isinstance(call.node, ast.Call) else None

    @classmethod
    def at(cls, call: Expression, below: FrameType | None = None) -> UserCall:
        """`below` is the frame that the call started, which holds what the syntax cannot tell."""
        assert isinstance(call.node, ast.Call)
        callee = callee_of(call.beside(call.node.func))
        written, named = call.written_arguments()
        written = [callee.owner, *written] if callee.owner else written
        real, real_named = arguments_of(below, UNKNOWN) if below else ([], {})
        skipped = _filled_before(call, callee, below, len(real) - len(written))
        if None in written:  # `*values` of an unknown length
            written, skipped = written[: written.index(None)], callee.bound
            written += [None] * (len(real) - len(written) - skipped)
        values = [each.value if each else UNKNOWN for each in written]
        received = [*real[skipped:], *[UNKNOWN] * len(values)]
        if skipped < 0 or not are_same_arrays(values, received):
            real, received, real_named = [], [UNKNOWN] * len(values), {}
        arguments = [
            Argument(
                callee.parameter_at(at), at, code, _better(value, got), at < bool(callee.owner)
            )
            for at, (code, value, got) in enumerate(zip(written, values, received, strict=False))
        ]
        arguments += [
            Argument(name, None, code, _better(code.value, real_named.get(name, UNKNOWN)))
            for name, code in named.items()
        ]
        return cls(call, callee, tuple(arguments), real[0] if real and skipped == 1 else UNKNOWN)

    @property
    def span(self) -> Span:
        return self.expression.span

    @property
    def called(self) -> Expression:
        """The code before the brackets."""
        assert isinstance(self.expression.node, ast.Call)
        return self.expression.beside(self.expression.node.func)

    @property
    def function(self) -> Any:
        """What is called in the end, behind partials and transformations; or UNKNOWN."""
        return self.callee.function

    @property
    def syntax(self) -> tuple[str, Function] | None:
        """The file and definition of `function`, if it is the user's."""
        return self.callee.syntax

    @property
    def name(self) -> str:
        return self.callee.name

    @property
    def is_users(self) -> bool:
        return self.syntax is not None or is_users(self.function)

    @property
    def leaves(self) -> list[Leaf]:
        return [leaf for argument in self.arguments for leaf in argument.leaves]

    def argument(self, parameter: str) -> Argument | None:
        return next((each for each in self.arguments if each.parameter == parameter), None)

    def static_arguments(self) -> list[Argument]:
        """Those that a wrapper's options mark static, by position or by name."""
        positions, names = set(), set()
        for wrapper in self.callee.wrappers:
            for option in ("static_argnums", "static_broadcasted_argnums"):
                positions |= set(wrapper.listed(option))
            names |= set(wrapper.listed("static_argnames"))
        count = sum(each.position is not None for each in self.arguments)
        positions = {at + count * (at < 0) for at in positions if isinstance(at, int)}
        # A decorator counts the parameters that a partial has filled since.
        shift = self.callee.bound * all(each.is_decorator for each in self.callee.wrappers)
        names |= {self.callee.parameter_at(at - shift) for at in positions} - {""}
        return [
            each
            for each in self.arguments
            if each.parameter in names or (not each.parameter and each.position in positions)
        ]

    def wrapper(self, *names: str) -> Wrapper | None:
        """The outermost transformation with one of these names, as in `wrapper("jit", "pmap")`."""
        return next((each for each in self.callee.wrappers if each.name in names), None)


@dataclass(frozen=True)
class Loop:
    """A call of `scan`, `while_loop` or `fori_loop`. `carry` is the body's name for the carry."""

    body: Callee
    first: Argument
    carry: str


def loop_of(call: UserCall | None) -> Loop | None:
    if call is None or call.is_users or call.name not in _LOOPS:
        return None
    function, first = map(call.argument, _LOOPS[call.name])
    if not (function and function.expression and first):
        return None
    body = callee_of(function.expression)
    return Loop(body, first, body.parameter_at(int(call.name == "fori_loop")))


def plain_path(keys: tuple[object, ...]) -> Path:
    """JAX's key path as plain keys, positions and attribute names."""
    parts = ("key", "idx", "name")
    return tuple(next((getattr(k, p) for p in parts if hasattr(k, p)), k) for k in keys)


def path_text(keys: tuple[Any, ...]) -> str:
    """JAX's key path as code, such as `["layers"][0].bias`."""
    text = jax.tree_util.keystr(keys).replace("'", '"')
    return text.replace("[<flat index ", "[<child ")


def is_known(value: object) -> bool:
    """Whether no part of a display is UNKNOWN."""
    if type(value) in (list, tuple, dict):
        return all(map(is_known, value.values() if isinstance(value, dict) else value))  # type: ignore[call-overload]
    return value is not UNKNOWN


def _better(read: Any, real: Any) -> Any:
    return read if real is UNKNOWN or is_known(read) else real


def are_same_arrays(read: list[Any], received: list[Any]) -> bool:
    """Whether no array that the syntax names is at odds with what a frame got in its place."""
    pairs = zip(read, received, strict=False)
    return all(a is b or b is UNKNOWN or not hasattr(type(a), "shape") for a, b in pairs)


def _filled_before(call: Expression, callee: Callee, below: FrameType | None, spare: int) -> int:
    """How many positional arguments a frame got before the first that the call shows."""
    if below is None or below.f_code.co_argcount == 0:  # It takes `*args`, so has no defaults.
        return spare
    if callee.owner or callee.bound:
        return callee.bound
    match call.node:
        case ast.Call(func=ast.Attribute(value=owner)) if callee.function is UNKNOWN:
            return int(not inspect.ismodule(call.beside(owner).value))
    return int(below.f_code.co_varnames[0] in ("self", "cls"))

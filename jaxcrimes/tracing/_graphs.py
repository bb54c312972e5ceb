"""Gets the graph of a call, even of one that raises, and finds the line behind each operation."""

from __future__ import annotations

import collections
import contextlib
import inspect
import io
import sys
import types
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from types import CodeType, FrameType
from typing import Any

import jax
from jax.extend.core import JaxprEqn

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import called_body, equation_frames
from jaxcrimes.evidence.programs.interpreter import equations_in
from jaxcrimes.tracing._values import is_opaque

Instruction = tuple[CodeType, int]


class StagedCall:
    """A call whose leaves become tracers where `is_traced` says so. It keeps only their types."""

    def __init__(
        self, args: Sequence[Any], kwargs: Mapping[str, Any], is_traced: Callable[[object], bool]
    ) -> None:
        # An argument with nothing to trace is passed as it is, and so is one that cannot be
        # flattened: whatever is wrong with it should come to light in the call.
        self._arguments: dict[int | str, Any] = {**dict(enumerate(args)), **kwargs}  # type: ignore[dict-item]
        self._trees: dict[int | str, jax.tree_util.PyTreeDef] = {}
        self._types: list[jax.ShapeDtypeStruct] = []
        for key, argument in self._arguments.items():
            try:
                leaves, tree = jax.tree.flatten(argument, is_opaque)
            except Exception:
                continue
            if any(map(is_traced, leaves)):
                self._types += map(_type_of, filter(is_traced, leaves))
                self._trees[key] = tree
                self._arguments[key] = [_TRACED if is_traced(leaf) else leaf for leaf in leaves]

    def graph(self, function: Callable[..., object]) -> tuple[AnyJaxpr, BaseException | None]:
        """All that it added to the graph, and what it raised."""
        raised: list[BaseException] = []

        # The exception is caught inside the trace, so that JAX finishes the graph.
        def call(*tracers: jax.Array) -> None:
            supply, arguments = iter(tracers), dict(self._arguments)
            try:
                for key, tree in self._trees.items():
                    leaves = (next(supply) if x is _TRACED else x for x in arguments[key])
                    arguments[key] = tree.unflatten(leaves)
                positional = [arguments.pop(k) for k in list(arguments) if isinstance(k, int)]
                function(*positional, **arguments)  # type: ignore[arg-type]
            except KeyboardInterrupt:
                raise
            except BaseException as error:
                raised.append(error)

        # A debugger would take over `sys.settrace`, and wait at a prompt that may be hidden.
        hook, sys.breakpointhook = sys.breakpointhook, lambda *args, **kwargs: None
        try:
            with jax.check_tracer_leaks(False):
                jaxpr = jax.make_jaxpr(call)(*self._types)
        finally:
            sys.breakpointhook = hook
        return jaxpr, raised.pop() if raised else None


_TRACED = object()


def _type_of(leaf: Any) -> jax.ShapeDtypeStruct:
    return leaf if isinstance(leaf, jax.ShapeDtypeStruct) else jax.eval_shape(lambda x: x, leaf)


def arguments_of(frame: FrameType) -> dict[str, Any]:
    """Of a frame that has just been entered."""
    found = inspect.getargvalues(frame)
    names = filter(None, [*found.args, found.varargs, found.keywords])
    return {name: found.locals[name] for name in names if name in found.locals and name != "_"}


class Repeat:
    """The call that made a frame, to be traced again if JAX does not hand over its graph.

    JAX drops the graph of a `scan` body or a jitted helper when an exception passes through it.
    """

    def __init__(self, frame: FrameType) -> None:
        self.code = code = frame.f_code
        self.raised: type[BaseException] | None = None
        found = inspect.getargvalues(frame)
        values = found.locals
        cells = (
            types.CellType(values[name]) if name in values else types.CellType()
            for name in code.co_freevars
        )
        self._function = types.FunctionType(code, frame.f_globals, closure=tuple(cells))
        args = [values[name] for name in found.args[: code.co_argcount]]
        kwargs = {name: values[name] for name in found.args[code.co_argcount :]}
        args += values[found.varargs] if found.varargs else ()
        kwargs |= values[found.keywords] if found.keywords else {}
        with hooks.muted():
            self._call = StagedCall(args, kwargs, lambda x: isinstance(x, jax.core.Tracer))

    def graph(self) -> tuple[AnyJaxpr, bool]:
        """And whether it ended as before. A Flax module, for one, refuses a second call."""
        silence = io.StringIO()
        with (
            hooks.muted(),
            contextlib.redirect_stdout(silence),
            contextlib.redirect_stderr(silence),
        ):
            jaxpr, error = self._call.graph(self._function)
        return jaxpr, (type(error) if error else None) is self.raised


def operations_by_place(
    jaxpr: AnyJaxpr, followed: Container[CodeType]
) -> dict[Instruction, list[str]]:
    """Each primitive, under the innermost line of `followed` code that led to it.

    A body counts once, however often it will run. A jitted function of a library, such as
    `jnp.where`, is replaced by its operations; one of the user's is a `jit`, and has its own lines.
    """
    found: dict[Instruction, list[str]] = collections.defaultdict(list)
    seen: set[int] = set()

    def place_of(equation: JaxprEqn) -> Instruction | None:
        return next((place for place in equation_frames(equation) if place[0] in followed), None)

    def has_lines(body: AnyJaxpr, caller: Instruction | None) -> bool:
        return any(place_of(each) not in (None, caller) for each in equations_in(body))

    def names(equation: JaxprEqn, place: Instruction) -> Iterator[str]:
        body = called_body(equation)
        if body is None or has_lines(body, place):
            yield equation.primitive.name
        else:
            yield from (name for inner in opened(body).eqns for name in names(inner, place))

    def visit(body: AnyJaxpr, caller: Instruction | None) -> None:
        if id(opened(body)) in seen:
            return
        seen.add(id(opened(body)))
        for equation in opened(body).eqns:
            place = place_of(equation) or caller
            # What JAX itself puts in a body, such as a loop's counter, is no line's doing.
            if place and place != caller:
                found[place] += names(equation, place)
            for inner in jaxprs_in(equation.params):
                visit(inner, place)

    visit(jaxpr, None)
    return found

"""All that the rules know of an exception: its kind, the syntax that failed and the values."""

from __future__ import annotations

import ast
import enum
from collections.abc import Sequence
from types import TracebackType
from typing import Protocol

import jax
from jax import errors

from jaxcrimes._jax_compat.messages import tracing
from jaxcrimes._jax_compat.tracebacks import is_jax_file, unfiltered_entries
from jaxcrimes._jax_compat.tracer_history import is_countable, refused_tracers
from jaxcrimes.evidence.code.scope import contains, quote
from jaxcrimes.evidence.errors.failed_frame import (
    Conditional,
    FailedFrame,
    last_user_entry,
    on_one_line,
)
from jaxcrimes.evidence.state.changes import StateChange
from jaxcrimes.source import (
    Origin,
    Span,
    defined_as,
    package_of,
    user_frames,
)

_LIBRARIES = frozenset({"jax", "jaxlib", "flax", "optax", "equinox", "chex"})
CONVERSIONS = frozenset({"int", "float", "bool", "complex", "item", "tolist", "round"})


class Demand(enum.Enum):
    """What was asked of a tracer that only a real value can give."""

    TRUTH = enum.auto()
    INDEX = enum.auto()
    NUMBER = enum.auto()
    ARRAY = enum.auto()
    MASK = enum.auto()
    SIZE = enum.auto()
    HASH = enum.auto()
    TEXT = enum.auto()
    STATIC = enum.auto()


_BY_CLASS = (
    (errors.TracerBoolConversionError, Demand.TRUTH),
    (errors.TracerIntegerConversionError, Demand.INDEX),
    (errors.TracerArrayConversionError, Demand.ARRAY),
    (errors.NonConcreteBooleanIndexError, Demand.MASK),
    (errors.ConcretizationTypeError, Demand.NUMBER),
)
# Plain TypeErrors, ValueErrors and IndexErrors have only their text. It is the same for real
# arrays, so it counts only where there is a tracer.
_BY_TEXT = (
    (tracing.STATIC_TRACER, Demand.STATIC),
    (tracing.TRACED_SIZE, Demand.SIZE),
    (tracing.TRACED_SLICE, Demand.SIZE),
    (tracing.REPEATED_SEQUENCE, Demand.SIZE),
    (tracing.HASHED_TRACER, Demand.HASH),
    (tracing.FORMATTED_TRACER, Demand.TEXT),
    (tracing.NO_INTEGER, Demand.INDEX),
    (tracing.AMBIGUOUS_TRUTH, Demand.TRUTH),
    (tracing.NO_SCALAR, Demand.NUMBER),
)


class ShapeExplanation(Protocol):
    """What the rules read of the shape tracker's `FailedOperation`."""

    @property
    def rule(self) -> str: ...
    @property
    def message(self) -> str: ...
    @property
    def suggestion(self) -> str | None: ...
    @property
    def origins(self) -> tuple[Origin, ...]: ...


def failing_span(error: BaseException) -> Span | None:
    """The innermost of the user's code in the error's traceback."""
    failure = Failure.of(error, may_be_static=False)
    return failure.span if failure else None


class Failure(FailedFrame):
    """An exception, seen from the innermost of the user's frames.

    Attributes:
        may_be_static: Whether marking an argument static is open to the user.
        stores: The stores of a tracer that were seen earlier in the run.
        shapes: The shape tracker's explanation, if it has one.
    """

    may_be_static: bool
    stores: Sequence[StateChange]
    shapes: ShapeExplanation | None = None

    @classmethod
    def of(
        cls, error: BaseException, may_be_static: bool, stores: Sequence[StateChange] = ()
    ) -> Failure | None:
        if (at := last_user_entry(entries := unfiltered_entries(error))) is None:
            return None
        failure = cls(error, entries, at)
        failure.may_be_static, failure.stores = may_be_static, stores
        return failure

    def __init__(self, error: BaseException, entries: Sequence[TracebackType], at: int) -> None:
        super().__init__(error, entries, at)
        self.refused = refused_tracers(self.inner_frames)
        named = self.scope.tracers_in(self.expression) if self.expression else {}
        suspects = [*self.refused, *named.values()]
        self.demand = self._demand(has_tracer=bool(suspects))
        if self.demand in (Demand.SIZE, Demand.INDEX, Demand.HASH, Demand.STATIC):
            suspects.sort(key=lambda tracer: not is_countable(tracer.dtype))
        self.tracer: jax.core.Tracer | None = next(iter(suspects), None)

    @property
    def is_filtered(self) -> bool:
        """Whether JAX has removed its frames from the traceback beyond recovery."""
        frames = [*self.outer_frames, *self.inner_frames]
        has_jax = any(is_jax_file(frame.f_code.co_filename) for frame in frames)
        notes = " ".join(getattr(self.error, "__notes__", ()))
        return not has_jax and tracing.FILTERED_FRAMES.is_in(notes)

    @property
    def forward_span(self) -> Span | None:
        """For an error on a gradient's way back, the user's line whose operation it had reached."""
        cause = self.error.__cause__
        if cause is None or type(cause).__name__ != "JaxStackTraceBeforeTransformation":
            return None
        spans = [span for _, span in user_frames(cause.__traceback__)]
        return Span(spans[-1].file, spans[-1].line, spans[-1].line) if spans else None

    @property
    def called(self) -> str:
        """The library's name for the function that the failing line called, or ""."""
        return self.scope.api_name(self.call)

    @property
    def library(self) -> str:
        """The package of the function that the failing line called, or ""."""
        return self.scope.library_of(self.call)

    @property
    def inside_library(self) -> str:
        """The package other than JAX whose own code made the demand, or ""."""
        for frame in reversed(self.inner_frames):
            if not is_jax_file(frame.f_code.co_filename) and package_of(frame) != "jaxcrimes":
                return package_of(frame)
        return ""

    @property
    def shows_jax(self) -> bool:
        """Whether the error came out of JAX, or of a library that is built on it."""
        packages = {*map(package_of, self.inner_frames), defined_as(self.error)[0]}
        if not self.inner_frames and self.node:
            # JAX's frames may have been filtered out, and a missing attribute leaves none.
            operands = map(self.scope.value_of, ast.iter_child_nodes(self.node))
            packages |= {defined_as(operand)[0] for operand in operands}
        return not packages.isdisjoint(_LIBRARIES)

    @property
    def deciding_statement(self) -> Conditional | None:
        """The `if`, `while` or `assert` whose condition needed a traced value.

        Also for `if float(x) > 0`, where dropping the conversion would not be enough.
        """
        is_conversion = self.demand is Demand.NUMBER and self.library in ("builtins", "jax", "")
        if self.node is None or not (self.demand is Demand.TRUTH or is_conversion):
            return None
        conditionals = (node for node in self.nodes if isinstance(node, Conditional))
        return next(
            (n for n in conditionals if n is self.node or contains(n.test, self.node)), None
        )

    def traced_name(self, within: ast.AST | None = None, otherwise: str = "an operand") -> str:
        """What to call the offending value in a sentence."""
        node = within or self.expression
        named = self.scope.tracers_in(node) if node else {}
        exact = [name for name, value in named.items() if value is self.tracer]
        if exact or len(named) == 1:
            return f"`{(exact or list(named))[0]}`"
        return quote(within) if within else otherwise

    def _demand(self, has_tracer: bool) -> Demand | None:
        for error in self._wrapped_errors():
            for kind, demand in _BY_CLASS:
                if isinstance(error, kind):
                    return demand
            text = on_one_line(error)
            is_traced = has_tracer or tracing.NAMES_TRACER.is_in(text)
            if is_traced and isinstance(error, TypeError | ValueError | IndexError):
                for message, demand in _BY_TEXT:
                    if message.is_in(text):
                        return demand
        # `islice` swallows JAX's refusal, and raises what it would for a negative count.
        counts = self.call.args[1:] if self.call and self.called == "islice" else []
        return Demand.INDEX if any(map(self.scope.tracers_in, counts)) else None

    def _wrapped_errors(self) -> list[BaseException]:
        """The error, and those that a library turned into it without returning to the user."""
        chain = [self.error]
        while len(chain) < 5 and (inner := chain[-1].__cause__ or chain[-1].__context__):
            if last_user_entry(unfiltered_entries(inner)) is not None:
                break
            chain.append(inner)
        return chain

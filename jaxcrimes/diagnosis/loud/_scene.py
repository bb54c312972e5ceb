"""All that the rules know of an exception: its kind, the syntax that failed and the values."""

from __future__ import annotations

import ast
import dis
import enum
import re
from dataclasses import dataclass
from types import FrameType
from typing import Any

import jax
from jax import errors

from jaxcrimes._jax_compat.tracebacks import is_jax_file, unfiltered_entries
from jaxcrimes._jax_compat.tracer_history import is_countable, refused_tracers
from jaxcrimes.diagnosis._syntax import FUNCTIONS, Scope, quote
from jaxcrimes.diagnosis.loud._why_traced import explain_tracing
from jaxcrimes.records import Finding, Origin
from jaxcrimes.source import Span, enclosing_nodes, is_user_file, span_at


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
# Plain TypeErrors, ValueErrors and IndexErrors have only their text, which names the tracer.
_BY_TEXT = (
    (r"Non-hashable static arguments.*Tracer", Demand.STATIC),
    (
        r"(Shapes must|[Ss]lice \w+ must|not hashable|sequence of integers).*Trace[rd]",
        Demand.SIZE,
    ),
    (r"for \*=?: '(list|tuple|str)' and '\w*Tracer|multiply sequence by .*Tracer", Demand.SIZE),
    (r"for \*=?: '\w*Tracer' and '(list|tuple|str)'", Demand.SIZE),
    (r"unhashable type: '[\w.]*Tracer", Demand.HASH),
    (r"unsupported format string passed to \w*Tracer|format: .*not \w*Tracer", Demand.TEXT),
    (
        r"Tracer' object cannot be interpreted as an integer|indices must be .*not \w*Tracer",
        Demand.INDEX,
    ),
    (r"slice indices must be integers|Object of type \w*Tracer is not JSON", Demand.INDEX),
)
# These texts are the same for real arrays, so they count only when a tracer was refused.
_BY_TEXT_ON_TRACER = (
    (r"truth value of an (empty )?array", Demand.TRUTH),
    (r"Only integer scalar arrays can be converted", Demand.INDEX),
    (r"Only scalar arrays can be converted", Demand.NUMBER),
)


def failing_span(error: BaseException) -> Span | None:
    """The innermost of the user's code in the error's traceback."""
    scene = Scene.of(error, may_be_static=False)
    return scene.span if scene else None


@dataclass
class Scene:
    error: BaseException
    span: Span
    frame: FrameType
    outer_frames: list[FrameType]
    inner_frames: list[FrameType]
    instruction: str
    may_be_static: bool

    @classmethod
    def of(cls, error: BaseException, may_be_static: bool) -> Scene | None:
        entries = unfiltered_entries(error)
        frames = [entry.tb_frame for entry in entries]
        mine = [i for i, frame in enumerate(frames) if is_user_file(frame.f_code.co_filename)]
        if not mine:
            return None
        at = mine[-1]
        span = span_at(frames[at].f_code, entries[at].tb_lasti, entries[at].tb_lineno)
        instruction = dis.opname[frames[at].f_code.co_code[max(entries[at].tb_lasti, 0)]]
        return cls(
            error, span, frames[at], frames[:at], frames[at + 1 :], instruction, may_be_static
        )

    def __post_init__(self) -> None:
        self.text = _text_of(self.error)
        self.scope = Scope(self.frame)
        self.nodes = _nodes_in_function(self.span)
        self.node = self.nodes[0] if self.nodes else None
        self.refused = refused_tracers(self.inner_frames)
        self.demand = self._demand()
        failed = self._expression()
        suspects = [*self.refused, *(self.scope.tracers_in(failed).values() if failed else ())]
        if self.demand in (Demand.SIZE, Demand.INDEX, Demand.HASH, Demand.STATIC):
            suspects.sort(key=lambda tracer: not is_countable(tracer.dtype))
        self.tracer = next(iter(suspects), None)

    @property
    def is_filtered(self) -> bool:
        """Whether JAX has removed its frames from the traceback beyond recovery."""
        frames = [*self.outer_frames, *self.inner_frames]
        has_jax = any(is_jax_file(frame.f_code.co_filename) for frame in frames)
        return not has_jax and "internal frames" in " ".join(getattr(self.error, "__notes__", ()))

    @property
    def call(self) -> ast.Call | None:
        """The call that failed. In `if f(x):` the test of its result has the same span."""
        is_test = any(word in self.instruction for word in ("TO_BOOL", "JUMP", "UNARY_NOT"))
        return self.node if isinstance(self.node, ast.Call) and not is_test else None

    @property
    def library(self) -> str:
        """The package of the function that the failing line called, or ""."""
        return self.scope.library_of(self.call)

    @property
    def inside_library(self) -> str:
        """The package other than JAX whose own code made the demand, or ""."""
        for frame in reversed(self.inner_frames):
            package = str(frame.f_globals.get("__name__", "")).partition(".")[0]
            if not is_jax_file(frame.f_code.co_filename) and package != "jaxcrimes":
                return package
        return ""

    def traced_name(self, within: ast.AST | None = None, otherwise: str = "an operand") -> str:
        """What to call the offending value in a sentence."""
        node = within or self._expression()
        named = self.scope.tracers_in(node) if node else {}
        exact = [name for name, value in named.items() if value is self.tracer]
        if exact or len(named) == 1:
            return f"`{(exact or list(named))[0]}`"
        return quote(within) if within else otherwise

    def finding(self, crime: str, message: str, fix: str, at: ast.AST | None = None) -> Finding:
        """A finding that underlines `at`, by default what failed, and says what JAX knew there."""
        node = at or self._expression()
        span = self.span
        # Python's own span is the better one for a method in a chain that began on an earlier line.
        if isinstance(node, ast.expr | ast.stmt) and (at or node.lineno == span.line):
            span = Span.of_node(span.file, node)
        named = self.scope.tracers_in(node) if node else {}
        known = [_describe(f"`{name}`", value) for name, value in list(named.items())[:3]]
        if not known and self.tracer is not None:
            known = [_describe("The value", self.tracer)]
        reason, advice = "", ""
        origins: tuple[Origin, ...] = ()
        if self.demand and self.tracer is not None:
            reason, advice, origins = explain_tracing(self.tracer, crime, self.may_be_static)
        return Finding.at(
            span,
            crime,
            f"{message} {reason}".strip(),
            f"{advice} {fix[0].lower()}{fix[1:]}" if advice else fix,
            origins=origins,
            exception=type(self.error).__name__,
            known=tuple(known),
        )

    def _expression(self) -> ast.AST | None:
        """Python 3.11 blames a whole `if` or `for` statement; its head is what failed."""
        if isinstance(self.node, ast.If | ast.While | ast.Assert | ast.IfExp):
            return self.node.test
        return self.node.iter if isinstance(self.node, ast.For) else self.node

    def _demand(self) -> Demand | None:
        for error in self._wrapped_errors():
            text = _text_of(error)
            for kind, demand in _BY_CLASS:
                if isinstance(error, kind):
                    return demand
            if isinstance(error, TypeError | ValueError | IndexError):
                on_tracer = _BY_TEXT_ON_TRACER if self.refused else ()
                for pattern, demand in (*_BY_TEXT, *on_tracer):
                    if re.search(pattern, text, re.DOTALL) and self._has_tracer(text):
                        return demand
        # `islice` swallows JAX's refusal, and raises what it would for a negative count.
        counts = self.call.args[1:] if self.call and "for islice()" in self.text else []
        return Demand.INDEX if any(map(self.scope.tracers_in, counts)) else None

    def _has_tracer(self, text: str) -> bool:
        if "Trace" in text or self.refused:
            return True
        return self.node is not None and bool(self.scope.tracers_in(self.node))

    def _wrapped_errors(self) -> list[BaseException]:
        """The error, and those that a library turned into it without returning to the user."""
        chain = [self.error]
        while len(chain) < 5 and (inner := chain[-1].__cause__ or chain[-1].__context__):
            frames = [entry.tb_frame for entry in unfiltered_entries(inner)]
            if any(is_user_file(frame.f_code.co_filename) for frame in frames):
                break
            chain.append(inner)
        return chain


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:  # A user's exception class can fail to print.
        return ""


def _nodes_in_function(span: Span) -> list[ast.expr | ast.stmt]:
    """The syntax around the span, innermost first, up to the function that holds it."""
    nodes = enclosing_nodes(span)
    ends = [i for i, node in enumerate(nodes) if isinstance(node, FUNCTIONS)]
    return nodes[: ends[0]] if ends else nodes


def _describe(name: str, tracer: Any) -> str:
    kind = jax.typeof(tracer)
    return f"{name} has shape {tuple(kind.shape)} and dtype {kind.dtype}, but no value"

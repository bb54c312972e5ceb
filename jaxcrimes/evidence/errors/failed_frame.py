"""One frame of an exception's traceback: the code that it was running, and its variables."""

from __future__ import annotations

import ast
import dis
import functools
from collections.abc import Sequence
from types import TracebackType

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Record, text_of_error
from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import Scope
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper, callee_of, wrapper_of
from jaxcrimes.source import Function, Span, enclosing_nodes, is_user_file, span_at

Conditional = ast.If | ast.While | ast.Assert | ast.IfExp

# Following a value costs the square of the depth, and a runaway recursion is a thousand deep.
_CALLERS_AT_EACH_END = 20


class FailedFrame:
    """The frame at position `at` among a traceback's `entries`.

    Attributes:
        text: The error's message on one line.
        span: What the frame was running.
        outer_frames: Those that called it, outermost first.
        inner_frames: The libraries' frames below it. JAX may have filtered its own out.
        frames: The user's frames that led to it, and last itself. A deep stack lacks its middle.
        instruction: The name of the bytecode instruction that failed.
        nodes: The syntax around the span, innermost first, up to the function that holds it.
    """

    def __init__(self, error: BaseException, entries: Sequence[TracebackType], at: int) -> None:
        self.error, self.text = error, on_one_line(error)
        self.frame, self.span = entries[at].tb_frame, _span_of(entries[at])
        self.outer_frames = [entry.tb_frame for entry in entries[:at]]
        self.inner_frames = [entry.tb_frame for entry in entries[at + 1 :]]
        callers = [e for e in entries[:at] if is_user_file(e.tb_frame.f_code.co_filename)]
        del callers[_CALLERS_AT_EACH_END:-_CALLERS_AT_EACH_END]
        self.frames = tuple((e.tb_frame, _span_of(e)) for e in (*callers, entries[at]))
        self.instruction = dis.opname[self.frame.f_code.co_code[max(entries[at].tb_lasti, 0)]]
        self.scope = Scope.of(self.frame)
        self.nodes = _nodes_in_function(self.span)
        match self.instruction, self.nodes:
            # Python 3.14 writes out `any` or `all` of a generator as a loop, placed at the name.
            case "TO_BOOL", [name, ast.Call(args=[ast.GeneratorExp()]) as call, *_] if (
                name is call.func
            ):
                self.instruction, self.nodes = "CALL", self.nodes[1:]
                self.span = Span.of_node(self.span.file, call)
        self.node = self.nodes[0] if self.nodes else None

    def says(self, *messages: Message) -> bool:
        return any(message.is_in(self.text) for message in messages)

    def read(self, *messages: ParsedMessage[Record]) -> Record | None:
        """The record of the first of these messages that the error has."""
        records = (message.read(self.text) for message in messages)
        return next((record for record in records if record is not None), None)

    def code(self, node: ast.expr) -> Expression:
        """Some of the frame's code, to be read with its variables and followed back."""
        return Expression(node, self.span.file, self.frames)

    @property
    def expression(self) -> ast.AST | None:
        """Python 3.11 blames a whole `if` or `for` statement; its head is what failed."""
        if isinstance(self.node, Conditional):
            return self.node.test
        return self.node.iter if isinstance(self.node, ast.For) else self.node

    @property
    def statement(self) -> ast.stmt | None:
        return next((node for node in self.nodes if isinstance(node, ast.stmt)), None)

    @property
    def call(self) -> ast.Call | None:
        """The call that failed. In `if f(x):` the test of its result has the same span."""
        is_test = any(word in self.instruction for word in ("TO_BOOL", "JUMP", "UNARY_NOT"))
        return self.node if isinstance(self.node, ast.Call) and not is_test else None

    @functools.cached_property
    def user_call(self) -> UserCall | None:
        """The function and the arguments of `call`."""
        below = next(iter(self.inner_frames), None)
        return UserCall.at(self.code(self.call), below) if self.call else None

    @functools.cached_property
    def user_calls(self) -> list[UserCall]:
        """The call that failed, then each of the user's calls that led to it."""
        ends = range(len(self.frames) - 1, 0, -1)
        outer = (UserCall.in_frames(self.frames[:end]) for end in ends)
        return list(filter(None, (self.user_call, *outer)))

    @property
    def refused_wrapper(self) -> tuple[Wrapper, Callee] | None:
        """The transformation that refused its own options, and the function that it was given."""
        if not isinstance(self.node, ast.expr):
            return None
        written = self.code(self.node)
        for node in enclosing_nodes(self.span):
            if isinstance(node, ast.FunctionDef) and self.node in node.decorator_list:
                wrapper, syntax = wrapper_of(written, is_decorator=True), (written.file, node)
                return (wrapper, Callee(node.name, syntax=syntax)) if wrapper else None
        if self.call and self.call.args and (wrapper := wrapper_of(written)):
            return wrapper, callee_of(self.code(self.call.args[0]))
        return None


def last_user_entry(entries: Sequence[TracebackType]) -> int | None:
    files = [entry.tb_frame.f_code.co_filename for entry in entries]
    return max((at for at, file in enumerate(files) if is_user_file(file)), default=None)


def on_one_line(error: BaseException) -> str:
    return " ".join(text_of_error(error).split())


def _span_of(entry: TracebackType) -> Span:
    return span_at(entry.tb_frame.f_code, entry.tb_lasti, entry.tb_lineno)


def _nodes_in_function(span: Span) -> list[ast.expr | ast.stmt]:
    nodes = enclosing_nodes(span)
    if span.column is None and nodes and not hasattr(nodes[0], "body"):
        # Without columns, the operation that failed is known only if the statement has just one.
        kinds = ast.Call | ast.BinOp | ast.Compare | ast.Subscript
        operations = [node for node in ast.walk(nodes[0]) if isinstance(node, kinds)]
        nodes = [*operations, *nodes] if len(operations) == 1 else nodes
    ends = [i for i, node in enumerate(nodes) if isinstance(node, Function)]
    return nodes[: ends[0]] if ends else nodes

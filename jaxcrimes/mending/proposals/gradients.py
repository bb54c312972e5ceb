"""Mends a call of `grad` or of an optimiser."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import numpy as np

from jaxcrimes.evidence.code.arguments import UserCall
from jaxcrimes.evidence.code.functions import GRADIENTS
from jaxcrimes.evidence.code.wrappers import Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.mending.drafts import Kind, Proposal
from jaxcrimes.mending.proposals.editor import Editor
from jaxcrimes.source import UNKNOWN, enclosing_nodes, enclosing_scopes

# Forward mode goes through the function once for each number of its argument.
_MOST_FORWARD = 100


def _gradient(failure: Failure) -> Iterator[tuple[UserCall, Wrapper, ast.Call]]:
    for call in failure.user_calls:
        wrapper = call.wrapper(*GRADIENTS)
        if wrapper and not wrapper.is_decorator and isinstance(wrapper.expression.node, ast.Call):
            yield call, wrapper, wrapper.expression.node
            return


def _uses(name: str, call: UserCall) -> list[ast.Name]:
    nodes = ast.walk(enclosing_scopes(call.span)[-1])
    return [
        n for n in nodes if isinstance(n, ast.Name) and n.id == name and type(n.ctx) is ast.Load
    ]


def has_aux(failure: Failure) -> Iterator[Proposal]:
    """The call then gives a pair, which the code must either expect or be made to drop."""
    for call, wrapper, written in _gradient(failure):
        editor, around = Editor(wrapper.span), enclosing_nodes(call.span)
        if "has_aux" in wrapper.options or call.span.file != editor.file:
            return
        editor.add_argument(written, "has_aux=True")
        targets = around[1].targets if isinstance(around[1], ast.Assign) else []
        is_only_call = len(_uses(call.called.text, call)) <= 1
        meaning = "Say that the second result is not to be differentiated"
        match wrapper.name, targets:
            case "value_and_grad", [ast.Tuple([ast.Tuple([_, _]), _])]:
                pass
            case "grad", [ast.Tuple([_, _])] if not _may_be_pair(call, wrapper):
                pass
            case "value_and_grad", [ast.Tuple([ast.Name(name) as value, _])] if is_only_call:
                parents = (
                    enclosing_nodes(call.expression.beside(n).span)[1] for n in _uses(name, call)
                )
                if any(
                    isinstance(each, ast.Subscript | ast.Assign | ast.Starred) for each in parents
                ):
                    return
                editor.replace(
                    value, f"({name}, {editor.fresh('aux') if _uses('_', call) else '_'})"
                )
                meaning += ", and drop it"
            case "grad", [] | [ast.Name()] if is_only_call and not isinstance(
                around[1], ast.Return
            ):
                end = editor.end(call.expression.node)
                editor.put(end, end, "[0]")
                meaning += ", and drop it"
            case _:
                return
        yield editor.proposal(f"{meaning}.", Kind.RESPELLING, "has_aux")


def _may_be_pair(call: UserCall, wrapper: Wrapper) -> bool:
    """Whether the gradient alone could be what the code takes apart."""
    first = call.arguments[0].value if call.arguments else None
    is_pair = isinstance(first, tuple | list) and len(first) == 2
    return is_pair or "argnums" in wrapper.options


def one_number(failure: Failure) -> Iterator[Proposal]:
    choices = [
        ("squeeze", "Take the one number out of its array.", Kind.RESPELLING),
        ("mean", "Differentiate the mean of the results.", Kind.GUESS),
        ("sum", "Differentiate the sum of the results.", Kind.GUESS),
    ]
    for call, wrapper, written in _gradient(failure):
        function, result = written.args[0], call.callee.result
        for method, meaning, kind in choices if "has_aux" not in wrapper.options else ():
            is_private = isinstance(function, ast.Lambda) or len(_uses(call.name, call)) == 1
            if result and is_private and result.file == call.span.file:
                editor = Editor(result.span)
                editor.replace(result.node, f"{editor.operand(result.node)}.{method}()")
            else:  # Its other callers keep what they get now.
                editor = Editor(wrapper.span)
                editor.replace(
                    function, f"lambda *args: {editor.operand(function)}(*args).{method}()"
                )
            yield editor.proposal(meaning, kind)


def forward_mode(failure: Failure) -> Iterator[Proposal]:
    for call, wrapper, written in _gradient(failure):
        chosen = [a for a in call.arguments if a.position in wrapper.listed("argnums", 0)]
        size = sum(np.size(leaf.value) for each in chosen for leaf in each.leaves)
        if (wrapper.library, wrapper.name) == ("jax", "grad") and size <= _MOST_FORWARD:
            editor = Editor(wrapper.span)
            editor.replace(written.func, editor.name("jax.jacfwd"))
            meaning = "Differentiate in forward mode, which can go through the loop."
            yield editor.proposal(meaning, Kind.REWRITE, "jacfwd")


def parameters_for_update(failure: Failure) -> Iterator[Proposal]:
    """The parameters are what the function then gives to `apply_updates`."""
    call, scope = failure.call, enclosing_scopes(failure.span)[0]
    calls = (node for node in ast.walk(scope) if isinstance(node, ast.Call) and node.args)
    applied = [each.args[0] for each in calls if failure.scope.api_name(each) == "apply_updates"]
    is_known = len(applied) == 1 and failure.scope.value_of(applied[0]) is not UNKNOWN
    if call and len(call.args) == 2 and not call.keywords and is_known:
        editor = Editor(failure.span)
        editor.add_argument(call, editor.of(applied[0]))
        yield editor.proposal("Give the optimiser the parameters too.", Kind.RESPELLING)

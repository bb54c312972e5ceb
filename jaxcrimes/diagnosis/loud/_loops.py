"""Crime 3: a traced value decides how often a Python loop runs."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis._syntax import FUNCTIONS, called_name, quote
from jaxcrimes.diagnosis.loud._conditions import deciding_statement
from jaxcrimes.diagnosis.loud._scene import Demand, Scene
from jaxcrimes.records import Finding

_COUNTED = (
    "Let JAX do the counting. `jax.lax.fori_loop` accepts a traced bound; or go over the full "
    "length with `lax.scan` or array operations, and mask the steps that do not count."
)
_OPEN_ENDED = (
    "Put the loop in the graph with `jax.lax.while_loop`: one function tests the state, and "
    "another returns the next state."
)
_COUNTERS = ("range", "trange", "islice")


def rule(scene: Scene) -> Finding | None:
    if scene.demand is None:
        return None
    if called_name(scene.call) == "scan" and "length" in scene.text:
        message = f"`lax.scan` runs a fixed number of steps, but {scene.traced_name()} is traced."
        return scene.finding("loops", message, _COUNTED)
    return _counted_loop(scene) or _open_ended_loop(scene)


def _counted_loop(scene: Scene) -> Finding | None:
    counter = next((node for node in scene.nodes if called_name(node) in _COUNTERS), None)
    if counter is None or scene.demand in (Demand.MASK, Demand.SIZE):
        return None
    message = (
        f"{quote(counter)} must know how many times to loop while JAX traces, "
        f"but {scene.traced_name(counter)} has no value yet."
    )
    if counter is not scene.node and scene.call:
        message += f" `{called_name(scene.call)}` cannot give it one."
    return scene.finding("loops", message, _COUNTED, at=counter)


def _open_ended_loop(scene: Scene) -> Finding | None:
    statement = deciding_statement(scene)
    if isinstance(statement, ast.While):
        message = (
            f"This `while` must know whether to go round again while JAX traces, "
            f"but {quote(statement.test)} has no value yet."
        )
    elif isinstance(statement, ast.If) and _ends_a_loop(statement, scene):
        message = (
            f"This `if` ends a loop early, so the number of steps depends on "
            f"{quote(statement.test)}, which has no value while JAX traces."
        )
    else:
        return None
    return scene.finding("loops", message, _OPEN_ENDED, at=statement.test)


def _ends_a_loop(statement: ast.If, scene: Scene) -> bool:
    if not any(isinstance(node, ast.For | ast.While) for node in scene.nodes):
        return False
    pending: list[ast.AST] = [*statement.body, *statement.orelse]
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Break | ast.Return):
            return True
        if not isinstance(node, (ast.For, ast.While, *FUNCTIONS)):
            pending += ast.iter_child_nodes(node)
    return False

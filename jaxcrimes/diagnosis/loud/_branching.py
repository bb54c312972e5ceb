"""Crime 2: Python needs the truth of a traced value."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis._syntax import called_name, quote
from jaxcrimes.diagnosis.loud._conditions import deciding_statement
from jaxcrimes.diagnosis.loud._scene import Demand, Scene
from jaxcrimes.records import Finding

_CHOOSE = (
    "Put the choice in the graph: `jnp.where` picks between two values, and `jax.lax.cond` "
    "between two functions."
)
_ASSERT = (
    "Check it when the program runs, with `runtime_assert` from `jaxcrimes.assertion`, or check "
    "it before the traced function is called."
)
_BUILT_INS = {
    "max": "`jnp.maximum` for two values, or `jnp.max` and `jnp.argmax` for an array",
    "min": "`jnp.minimum` for two values, or `jnp.min` and `jnp.argmin` for an array",
    "sorted": "`jnp.sort` or `jnp.argsort`",
    "sort": "`jnp.sort` or `jnp.argsort`",
    "any": "`jnp.any`",
    "all": "`jnp.all`",
    "index": "`jnp.argmax` of an elementwise comparison",
    "count": "`jnp.sum` of an elementwise comparison",
}


def rule(scene: Scene) -> Finding | None:
    is_membership = isinstance(scene.node, ast.Compare) and scene.demand is Demand.HASH
    statement = deciding_statement(scene)
    if not (scene.demand is Demand.TRUTH or is_membership or statement):
        return None
    if called_name(scene.call) == "bool" and statement is None:
        return None
    hidden = _hidden_branch(scene)
    if hidden:
        return scene.finding("branching", *hidden)
    if statement is None:
        message = f"Python needs a yes or no here, but {scene.traced_name()} is traced."
        return scene.finding("branching", message, _CHOOSE)
    test = quote(statement.test)
    if isinstance(statement, ast.Assert):
        message = f"An `assert` is an `if` in disguise, and {test} has no value while JAX traces."
        return scene.finding("branching", message, _ASSERT, at=statement.test)
    message = f"This `if` must pick one branch while JAX traces, but {test} has no value yet."
    if "more than one element" in scene.text:
        message += " It is also a whole array, whose elements could disagree."
    body = statement.body if isinstance(statement, ast.If) else []
    fix = _ASSERT if any(isinstance(step, ast.Raise) for step in body) else _CHOOSE
    return scene.finding("branching", message, fix, at=statement.test)


def _hidden_branch(scene: Scene) -> tuple[str, str] | None:
    """The message and the fix where no `if` of the user's does the branching."""
    node, name = scene.node, called_name(scene.call)
    lacks = "but it has no value while JAX traces"
    if scene.call and scene.demand is Demand.TRUTH and name != "bool":
        if name in _BUILT_INS and not scene.inside_library:
            message = f"Python's `{name}` hides an `if` on {scene.traced_name()}, {lacks}."
            return message, f"Use {_BUILT_INS[name]}."
        return (
            f"{quote(scene.call.func)} branches in Python on {scene.traced_name()}, {lacks}.",
            "Pass it a plain Python value, or choose between two calls with `jax.lax.cond`.",
        )
    if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.In | ast.NotIn):
        message = f"`in` asks Python whether {quote(node.left)} equals each item, {lacks}."
        return message, "Use `jnp.isin`, with the items in an array."
    if isinstance(node, ast.Compare) and len(node.ops) > 1 and scene.demand is Demand.TRUTH:
        message = f"A chained comparison hides an `and` on {scene.traced_name()}, {lacks}."
        return message, "Write it as two comparisons joined by `&`: `(low < x) & (x < high)`."
    for operation in scene.nodes[:2] if not deciding_statement(scene) else ():
        if isinstance(operation, ast.BoolOp):
            word, symbol = ("and", "&") if isinstance(operation.op, ast.And) else ("or", "|")
            message = f"`{word}` is a Python branch on its left side, {lacks}."
            return message, f"Use `{symbol}` or `jnp.logical_{word}`, with each side in brackets."
        if isinstance(operation, ast.UnaryOp) and isinstance(operation.op, ast.Not):
            message = f"`not` needs the truth of {quote(operation.operand)}, {lacks}."
            return message, "Use `~` or `jnp.logical_not`."
    return None

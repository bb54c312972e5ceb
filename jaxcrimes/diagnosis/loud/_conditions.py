"""Finds the `if`, `while` or `assert` whose condition holds the failing expression."""

from __future__ import annotations

import ast

from jaxcrimes.diagnosis._syntax import contains
from jaxcrimes.diagnosis.loud._scene import Demand, Scene

Conditional = ast.If | ast.While | ast.Assert | ast.IfExp


def deciding_statement(scene: Scene) -> Conditional | None:
    """Also for `if float(x) > 0`, where dropping the conversion would not be enough."""
    is_conversion = scene.demand is Demand.NUMBER and scene.library in ("builtins", "jax", "")
    if scene.node is None or not (scene.demand is Demand.TRUTH or is_conversion):
        return None
    for node in scene.nodes:
        if isinstance(node, Conditional) and (
            node is scene.node or contains(node.test, scene.node)
        ):
            return node
    return None

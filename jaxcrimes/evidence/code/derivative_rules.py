"""The functions to which the user's code gives a derivative rule of its own."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.frames import Frames, program_nodes
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper, callee_of


@dataclass(frozen=True)
class CustomFunction:
    """A `custom_vjp` function with its forward and backward rule, or a `custom_jvp` with its one.

    `attached` is the `defvjp` or `defjvp` that gives it the rules.
    """

    primal: Callee
    wrapper: Wrapper
    rules: tuple[Callee, ...]
    attached: Expression

    @property
    def fixed(self) -> list[str]:
        """The parameters that are declared not to be differentiated."""
        names = self.wrapper.listed("nondiff_argnames")
        positions = self.wrapper.listed("nondiff_argnums")
        parameters = enumerate(self.primal.parameters)
        return [name for at, name in parameters if at in positions or name in names]

    @property
    def differentiated(self) -> list[str]:
        return [name for name in self.primal.parameters if name not in self.fixed]


def custom_functions(frames: Frames) -> Iterator[CustomFunction]:
    for file, node in program_nodes(frames, "defvjp", "defjvp"):
        match node:
            case ast.Call(func=ast.Attribute(attr="defvjp" | "defjvp") as method):
                given = [*node.args, *(k.value for k in node.keywords if k.arg in ("fwd", "bwd"))]
                rules = tuple(callee_of(Expression(each, file, frames)) for each in given)
                yield from _with_rules(Expression(method, file, frames), rules)
            case ast.FunctionDef(decorator_list=[ast.Attribute(attr="defjvp") as method]):
                rule = Callee(node.name, syntax=(file, node))
                yield from _with_rules(Expression(method, file, frames), (rule,))


def _with_rules(method: Expression, rules: tuple[Callee, ...]) -> Iterator[CustomFunction]:
    assert isinstance(method.node, ast.Attribute)
    primal = callee_of(method.beside(method.node.value))
    for wrapper in primal.wrappers:
        if len(rules) == {"custom_jvp": 1, "custom_vjp": 2}.get(wrapper.name):
            yield CustomFunction(primal, wrapper, rules, method)

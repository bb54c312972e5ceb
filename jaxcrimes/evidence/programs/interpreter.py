"""The one walk through a jaxpr. Each question about a program is a subclass with its own rules."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Generic, TypeVar

from jax.extend.core import JaxprEqn, Literal, Var

from jaxcrimes._jax_compat.control_flow import scan_sizes
from jaxcrimes._jax_compat.jaxprs import AnyJaxpr, jaxprs_in, opened
from jaxcrimes._jax_compat.observing import called_body, is_backward
from jaxcrimes.evidence.code.stacks import Stack, joined, own_stack

Fact = TypeVar("Fact")
Flags = tuple[bool, ...]


@dataclass(frozen=True)
class Site:
    """Where in the user's code an operation comes from.

    Attributes:
        backward: Whether it is on the way back of a gradient.
        equation: The innermost that a line of the user's made, such as the call of a library.
        visit: Tells apart the times that this equation was reached.
    """

    stack: Stack = ()
    backward: bool = False
    equation: JaxprEqn | None = field(default=None, compare=False)
    visit: object = None

    def of(self, equation: JaxprEqn) -> Site:
        backward = self.backward or is_backward(equation)
        if own := own_stack(equation):
            return Site(joined(own, self.stack), backward, equation, object())
        return replace(self, backward=backward)


@dataclass(frozen=True)
class Operation(Generic[Fact]):
    """An equation with what is known of its inputs. `wanted` says which outputs are needed."""

    equation: JaxprEqn
    inputs: list[Fact]
    site: Site
    wanted: Flags

    @property
    def name(self) -> str:
        return self.equation.primitive.name

    @property
    def params(self) -> dict[str, Any]:
        return self.equation.params

    def loop_parts(self) -> tuple[AnyJaxpr, list[Fact], list[Fact], list[Fact]]:
        """Of a `scan` or a `while`: its body, constants, first carry and scanned inputs."""
        if self.name == "scan":
            body, inputs, (fixed, carried) = (
                self.params["jaxpr"],
                self.inputs,
                scan_sizes(self.params),
            )
        else:
            body, inputs = self.params["body_jaxpr"], self.inputs[self.params["cond_nconsts"] :]
            fixed, carried = self.params["body_nconsts"], len(self.wanted)
        return body, inputs[:fixed], inputs[fixed : fixed + carried], inputs[fixed + carried :]


class Interpreter(Generic[Fact]):
    """Works out a fact about each variable. A call is entered as if its body stood in its place."""

    # The method for each primitive that has one of its own. All others go to `primitive`.
    rules: ClassVar[dict[str, str]] = {}

    def constant(self, atom: Var | Literal, value: object) -> Fact:
        raise NotImplementedError

    def primitive(self, operation: Operation[Fact]) -> Sequence[Fact]:
        raise NotImplementedError

    def equations(self, jaxpr: AnyJaxpr, wanted: Flags) -> Iterator[tuple[JaxprEqn, Flags]]:
        """Those to visit for the `wanted` results, and which of their outputs are needed."""
        return ((each, (True,) * len(each.outvars)) for each in opened(jaxpr).eqns)

    def apply(self, operation: Operation[Fact]) -> Sequence[Fact]:
        if body := called_body(operation.equation):
            return self.run(body, operation.inputs, operation.site, operation.wanted)
        return getattr(self, self.rules.get(operation.name, "primitive"))(operation)

    def run(
        self,
        jaxpr: AnyJaxpr,
        inputs: Sequence[Fact],
        site: Site,
        wanted: Flags | None = None,
        constants: Sequence[Fact] | None = None,
    ) -> list[Any]:
        """A fact for each result, or None for one that is not `wanted`. By default all are."""
        body = opened(jaxpr)
        wanted = (True,) * len(body.outvars) if wanted is None else wanted
        if constants is None:
            constants = list(map(self.constant, body.constvars, getattr(jaxpr, "consts", ())))
        facts = dict(zip([*body.constvars, *body.invars], [*constants, *inputs], strict=True))

        def read(atom: Var | Literal) -> Any:
            return self.constant(atom, atom.val) if isinstance(atom, Literal) else facts.get(atom)

        for equation, needed in self.equations(body, wanted):
            operands = list(map(read, equation.invars))
            outputs = self.apply(Operation(equation, operands, site.of(equation), needed))
            facts.update(zip(equation.outvars, outputs, strict=True))
        return [read(a) if flag else None for a, flag in zip(body.outvars, wanted, strict=True)]


def equations_in(jaxpr: AnyJaxpr) -> Iterator[JaxprEqn]:
    """At every depth, for a question that needs no facts about variables."""
    for equation in opened(jaxpr).eqns:
        yield equation
        for body in jaxprs_in(equation.params):
            yield from equations_in(body)

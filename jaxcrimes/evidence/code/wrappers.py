"""What stands behind a name that is called: partials, transformations, and at last a function."""

from __future__ import annotations

import ast
import inspect
from dataclasses import dataclass, field
from typing import Any

from jaxcrimes.evidence.code.expressions import Expression, Target
from jaxcrimes.evidence.code.functions import innermost_function, wrapper_name
from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.source import UNKNOWN, Span, defined_as, function_syntax, results_of, syntax_tree


@dataclass(frozen=True)
class Wrapper:
    """A transformation as it is written, in a call or a decorator, with or without `partial`.

    Attributes:
        name: Such as `jit`, also for `eqx.filter_jit` and `nnx.jit`.
        library: `jax`, `flax` or `equinox`.
        options: Its other arguments by name, such as `in_axes`, however they were passed.
        is_decorator: Whether it stands above a `def`.
    """

    name: str
    library: str
    expression: Expression
    options: dict[str, Expression]
    is_decorator: bool = False

    @property
    def span(self) -> Span:
        return self.expression.span

    def option(self, name: str, default: object = None) -> Any:
        return self.options[name].known().value if name in self.options else default

    def listed(self, name: str, default: object = None) -> tuple[Any, ...]:
        """An option that takes one item or several, such as `argnums`."""
        value = self.option(name, default)
        if value is None or value is UNKNOWN:
            return ()
        return tuple(value) if isinstance(value, tuple | list | set | range) else (value,)


@dataclass
class Callee(Target):
    """What is called, with a name for it and the transformations around it, outermost first."""

    name: str
    wrappers: list[Wrapper] = field(default_factory=list)

    @classmethod
    def of_function(cls, value: object) -> Callee:
        """For a function that is at hand as an object, and not as code."""
        function, bound = innermost_function(value)
        syntax = function_syntax(function) if is_users(function) else None
        return cls(defined_as(function)[1], function=function, syntax=syntax, bound=bound)

    @property
    def results(self) -> list[Expression]:
        """What each `return` of the user's function gives."""
        if self.syntax is None:
            return []
        file, function = self.syntax
        return [Expression(node, file, entries=self.closure) for node in results_of(function)]

    @property
    def result(self) -> Expression | None:
        """What the user's function returns, if it returns in one place."""
        return results[0] if len(results := self.results) == 1 else None

    @property
    def definition(self) -> Span | None:
        """The line of its `def`."""
        if self.syntax is None:
            return None
        return Span(self.syntax[0], self.syntax[1].lineno, self.syntax[1].lineno)


def callee_of(called: Expression) -> Callee:
    callee = Callee(called.text, **vars(called.target()))
    callee.wrappers = _wrappers_in(callee)
    if callee.syntax:
        file, definition = callee.syntax
        decorators = getattr(definition, "decorator_list", ())
        is_wrapped = called.value is not UNKNOWN and called.value is not callee.function
        if is_wrapped and not (callee.wrappers or decorators or callee.owner):
            callee.wrappers = _wrappers_elsewhere(called, file, callee)
        for node in decorators:
            callee.wrappers += filter(None, [wrapper_of(called.beside(node, file), True)])
        is_named = isinstance(called.node, ast.Name | ast.Attribute)
        callee.name = getattr(definition, "name", called.text if is_named else "lambda")
    elif callee.function is not UNKNOWN:
        callee.name = defined_as(callee.function)[1]
    return callee


def wrapper_of(written: Expression, is_decorator: bool = False) -> Wrapper | None:
    """`jax.jit(f, ...)`; or as a decorator `jax.jit`, `jax.jit(...)`, `partial(jax.jit, ...)`."""
    node = written.node
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    target, positional, skipped = call.func, call.args, 0 if is_decorator else 1
    if is_decorator and written.wrapping == "partial":
        target, positional = positional[0], positional[1:]
    transformation = written.scope.value_of(target)
    if (name := wrapper_name(transformation)) in ("", "partial"):
        return None
    names = list(inspect.signature(transformation).parameters)[1:]
    given = dict(zip(names, positional[skipped:], strict=False))
    given |= {each.arg: each.value for each in call.keywords if each.arg}
    options = {name: written.beside(value) for name, value in given.items()}
    return Wrapper(name, defined_as(transformation)[0], written, options, is_decorator)


def _wrappers_in(target: Target) -> list[Wrapper]:
    return list(filter(None, map(wrapper_of, target.layers)))


def _wrappers_elsewhere(called: Expression, file: str, callee: Callee) -> list[Wrapper]:
    """The way from the call was lost, so look for the one place that transforms the function."""
    calls = (n for n in ast.walk(syntax_tree(file) or called.node) if isinstance(n, ast.Call))
    written = (called.beside(node, file) for node in calls)
    targets = (each.target() for each in written if each.wrapping)
    found = [_wrappers_in(target) for target in targets if target.syntax == callee.syntax]
    longest = max(found, key=len, default=[])
    spans = {each.span for each in longest}
    return longest if all(each.span in spans for wrappers in found for each in wrappers) else []

"""What stands behind a name that is called: partials, transformations, and at last a function."""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.scope import is_users
from jaxcrimes.source import (
    UNKNOWN,
    Function,
    Span,
    bindings_of,
    defined_as,
    function_syntax,
    own_nodes,
    syntax_tree,
)

_LIBRARIES = ("jax", "flax", "equinox")
_PARTIALS = ("partial", "Partial")
GRADIENTS = ("grad", "value_and_grad")
JACOBIANS = ("jacfwd", "jacrev", "jacobian", "hessian")
_TRANSFORMATIONS = (
    *("jit", "pjit", "pmap", "vmap", "shard_map", "make_jaxpr", "checkpoint", "remat"),
    *("custom_vjp", "custom_jvp", "named_call", *GRADIENTS, *JACOBIANS),
)
_MOST_LAYERS = 8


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
        return self.options[name].value if name in self.options else default

    def listed(self, name: str, default: object = None) -> tuple[Any, ...]:
        """An option that takes one item or several, such as `argnums`."""
        value = self.option(name, default)
        if value is None or value is UNKNOWN:
            return ()
        return tuple(value) if isinstance(value, tuple | list | set | range) else (value,)


@dataclass
class Callee:
    """What is called.

    Attributes:
        function: The function in the end, or UNKNOWN, as for a lambda written in the call.
        syntax: Its file and definition, if it is the user's.
        wrappers: The transformations around it whose code was found, outermost first.
        owner: The object of a method.
        bound: How many of its first parameters a partial or an earlier binding has filled.
    """

    name: str
    function: Any = UNKNOWN
    syntax: tuple[str, Function] | None = None
    wrappers: list[Wrapper] = field(default_factory=list)
    owner: Expression | None = None
    bound: int = 0

    @functools.cached_property
    def parameters(self) -> list[str]:
        """Those that can be given by position, and last `*args` if there is one."""
        if self.syntax:
            found = self.syntax[1].args
            rest = [f"*{found.vararg.arg}"] if found.vararg else []
            return [each.arg for each in (*found.posonlyargs, *found.args)] + rest
        with contextlib.suppress(TypeError, ValueError):
            listed = inspect.signature(self.function).parameters.values()
            kept = [each for each in listed if each.kind <= each.VAR_POSITIONAL]
            return ["*" * (each.kind is each.VAR_POSITIONAL) + each.name for each in kept]
        return []

    @property
    def results(self) -> list[Expression]:
        """What each `return` of the user's function gives."""
        if self.syntax is None:
            return []
        file, function = self.syntax
        if isinstance(function, ast.Lambda):
            return [Expression(function.body, file)]
        returns = (node for node in own_nodes(function) if isinstance(node, ast.Return))
        return [Expression(node.value, file) for node in returns if node.value]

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

    def parameter_at(self, position: int) -> str:
        names, at = self.parameters, position + self.bound
        if names and names[-1].startswith("*") and at >= len(names) - 1:
            return f"{names[-1][1:]}[{at - len(names) + 1}]"
        return names[at] if at < len(names) else ""


def callee_of(called: Expression) -> Callee:
    callee = Callee(called.text)
    if method := _method_of_new_object(called):
        callee.owner = called.beside(called.node.value)  # type: ignore[attr-defined]
        callee.function = _peel(method, callee)
        callee.syntax = function_syntax(callee.function) if is_users(callee.function) else None
        return _with_decorators(called, callee)
    innermost = _read_syntax(called, callee)
    value = called.value
    if value is not UNKNOWN:  # The objects know of every partial; the syntax may not.
        callee.bound, innermost = 0, called
    callee.function = _peel(innermost.value, callee)
    if _is_method(innermost):
        owner = innermost.beside(innermost.node.value)  # type: ignore[attr-defined]
        callee.bound -= isinstance(innermost.value, types.MethodType)
        if innermost is called:
            callee.owner = owner
        else:
            callee.bound += 1
    elif _is_users_object(value) and _wrapped(value) is None:
        callee.owner, callee.bound = called, callee.bound - 1
    if is_users(callee.function):
        callee.syntax = function_syntax(callee.function) or callee.syntax
    is_wrapped = value is not UNKNOWN and value is not callee.function
    is_decorated = callee.syntax and getattr(callee.syntax[1], "decorator_list", None)
    if callee.syntax and is_wrapped and not (callee.wrappers or is_decorated or callee.owner):
        callee.wrappers += _wrappers_elsewhere(called, callee)
    return _with_decorators(called, callee)


def _method_of_new_object(called: Expression) -> object:
    """The function in `Model(2).predict`."""
    match called.node:
        case ast.Attribute(value=ast.Call(func=maker), attr=name):
            kind = called.scope.value_of(maker)
            found = inspect.getattr_static(kind, name, None) if isinstance(kind, type) else None
            return found if callable(found) and not isinstance(found, staticmethod) else None
    return None


def _with_decorators(called: Expression, callee: Callee) -> Callee:
    if callee.syntax:
        file, definition = callee.syntax
        is_named = isinstance(called.node, ast.Name | ast.Attribute)
        for node in getattr(definition, "decorator_list", ()):
            callee.wrappers += filter(None, [wrapper_of(called.beside(node, file), True)])
        callee.name = getattr(definition, "name", called.text if is_named else "lambda")
    elif callee.function is not UNKNOWN:
        callee.name = defined_as(callee.function)[1]
    return callee


def wrapper_of(written: Expression, is_decorator: bool = False) -> Wrapper | None:
    """`jax.jit(f, ...)`; or as a decorator `jax.jit`, `jax.jit(...)`, `partial(jax.jit, ...)`."""
    node = written.node
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    target, positional, skipped = call.func, call.args, 0 if is_decorator else 1
    if is_decorator and _is_partial(written) and positional:
        target, positional = positional[0], positional[1:]
    transformation = written.scope.value_of(target)
    library, name = defined_as(transformation)
    name = name.removeprefix("filter_")
    if library not in _LIBRARIES or name not in _TRANSFORMATIONS:
        return None
    names = list(inspect.signature(transformation).parameters)[1:]
    given = dict(zip(names, positional[skipped:], strict=False))
    given |= {each.arg: each.value for each in call.keywords if each.arg}
    options = {name: written.beside(value) for name, value in given.items()}
    return Wrapper(name, library, written, options, is_decorator)


def _is_partial(written: Expression) -> bool:
    function = written.scope.value_of(getattr(written.node, "func", None))
    library, name = defined_as(function)
    return name in _PARTIALS and library in ("functools", *_LIBRARIES)


def _read_syntax(called: Expression, callee: Callee) -> Expression:
    """Note the wrappers that are written around a function, and return the code for it."""
    for _ in range(_MOST_LAYERS):
        made = called.made()
        node = made.node
        if isinstance(node, ast.Call) and node.args:
            if wrapper := wrapper_of(made):
                callee.wrappers.append(wrapper)
            elif _is_partial(made):
                callee.bound += len(node.args) - 1
            else:
                break
            called = made.beside(node.args[0])
            continue
        found = bindings_of(node.id, made.span) if isinstance(node, ast.Name) else []
        definitions = [each.target for each in found if isinstance(each.target, Function)]
        if isinstance(node, ast.Lambda) or definitions:
            callee.syntax = made.file, definitions[-1] if definitions else node  # type: ignore[assignment]
        break
    return called


def _peel(value: Any, callee: Callee) -> Any:
    for _ in range(2 * _MOST_LAYERS):
        if isinstance(value, functools.partial):
            callee.bound, value = callee.bound + len(value.args), value.func
        elif isinstance(value, types.MethodType):
            callee.bound, value = callee.bound + 1, value.__func__
        elif callable(inner := _wrapped(value)):
            value = inner
        elif _is_users_object(value):
            method = inspect.getattr_static(type(value), "__call__", None)
            callee.bound, value = callee.bound + 1, method or UNKNOWN
        else:
            break
    return value


def _is_users_object(value: object) -> bool:
    return is_users(value) and not isinstance(value, types.FunctionType | type)


def _wrapped(value: object) -> object:
    if defined_as(value)[0] == "equinox":  # Its wrappers compute the attribute.
        return getattr(value, "__wrapped__", None)
    return inspect.getattr_static(value, "__wrapped__", None)


def _is_method(called: Expression) -> bool:
    """Whether Python passes the object too, as it does for a jitted method."""
    if not isinstance(called.node, ast.Attribute):
        return False
    owner = called.scope.value_of(called.node.value)
    if owner is UNKNOWN or isinstance(owner, type | types.ModuleType):
        return False
    found = inspect.getattr_static(type(owner), called.node.attr, None)
    is_own = inspect.getattr_static(owner, called.node.attr, None) is found
    return (
        is_own
        and callable(found)
        and hasattr(type(found), "__get__")
        and (not isinstance(found, staticmethod))
    )


def _wrappers_elsewhere(called: Expression, callee: Callee) -> Iterator[Wrapper]:
    """The way from the call was lost, so look for the one place that transforms the function."""
    assert callee.syntax
    file = callee.syntax[0]
    found = []
    for node in ast.walk(syntax_tree(file) or called.node):
        if isinstance(node, ast.Call) and node.args and wrapper_of(called.beside(node, file)):
            other = Callee("")
            inner = _read_syntax(called.beside(node, file), other)
            if other.syntax == callee.syntax or _peel(inner.value, other) is callee.function:
                found.append(other.wrappers)
    found.sort(key=len)
    spans = {each.span for each in found[-1]} if found else set()
    if found and all(each.span in spans for wrappers in found for each in wrappers):
        yield from found[-1]

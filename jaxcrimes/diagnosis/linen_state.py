"""What is wrong when Flax Linen lacks a variable, a key or a bound module: part of crime 26.

Flax raises inside a layer, and the line to change is the `apply` or `init` further out.
"""

from __future__ import annotations

import ast
import itertools
from collections.abc import Mapping
from typing import Any

from jaxcrimes._jax_compat.messages import models
from jaxcrimes.diagnosis.call_wording import (
    blame,
    pointer,
)
from jaxcrimes.diagnosis.rule import Mistake
from jaxcrimes.evidence.code.arguments import Argument, UserCall
from jaxcrimes.evidence.code.models import Job, is_a, is_linen_module, job_of, job_of_function
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Origin, Span, enclosing_scopes, function_syntax, peek_locals

_NOT_FOUND = (models.EMPTY_COLLECTION, models.NO_VARIABLE, models.NO_PARAMETER)
_OWN_INIT = {
    "__post_init__": "End it with `super().__post_init__()`.",
    "__init__": "Make the layers in `setup`, and declare the settings as fields of the class.",
}


def mistake_in(failure: Failure) -> Mistake | None:
    if stream := failure.read(models.NEEDS_RNG):
        return _missing_stream(failure, *stream)
    if variable := failure.read(models.IMMUTABLE_COLLECTION):
        return _immutable_collection(failure, *variable)
    if variable := failure.read(*_NOT_FOUND, models.PARAMS_TWICE, models.NOT_COLLECTIONS):
        return _misplaced_variables(failure, *variable)
    if failure.says(models.UNBOUND, models.OUTSIDE_APPLY):
        return _unbound_module(failure)
    if failure.says(models.OUTSIDE_SETUP):
        return _outside_setup(failure)
    return _own_init(failure) if failure.says(models.OWN_INIT) else _no_variables(failure)


def job_of_call(call: UserCall) -> Job | None:
    return job_of_function(call.function) or job_of(call.expression.node, call.expression.scope)


def _binding_call(failure: Failure) -> UserCall | None:
    return next((c for c in failure.user_calls if job_of_call(c) in (Job.APPLY, Job.INIT)), None)


def _outside_the_modules(failure: Failure) -> Span:
    """The user's line that entered the first method of a Linen module, or else the failing one."""
    frames = failure.frames
    for (_, caller), (frame, _) in itertools.pairwise(frames):
        code = frame.f_code
        owner = peek_locals(frame).get(code.co_varnames[0]) if code.co_argcount else None
        if is_linen_module(owner) and hasattr(type(owner), code.co_name):
            return caller
    return failure.span


def _at_call(
    failure: Failure,
    message: str,
    fix: str,
    origins: tuple[Origin, ...] = (),
    comparison: tuple[str, ...] = (),
) -> Mistake:
    call = _binding_call(failure)
    span = call.span if call else _outside_the_modules(failure)
    running = pointer(failure.span, "the layer runs here")
    return blame(failure, span, message, fix, [*origins, running], comparison)


def _variables(call: UserCall | None) -> Argument | None:
    if call is None or job_of_call(call) is not Job.APPLY:
        return None
    unnamed = (each for each in call.arguments[:1] if call.function is UNKNOWN)
    return call.argument("variables") or next(unnamed, None)


def _code(given: Argument | None) -> str:
    return given.expression.text if given and given.expression else "variables"


def _listed(names: Any) -> str:
    return ", ".join(f'"{name}"' for name in list(names)[:6]) or "nothing"


def _missing_stream(failure: Failure, stream: str, layer: str) -> Mistake:
    call = _binding_call(failure)
    given = call.argument("rngs") if call else None
    has = "no key for it"
    fix = f'Pass `rngs={{"{stream}": key}}`, with a new key for each call.'
    if given and isinstance(given.value, Mapping):
        has, fix = f"only {_listed(given.value)}", f'Give `{_code(given)}` a key for "{stream}".'
    if layer.startswith("Dropout"):
        fix += " To evaluate, run the layer with `deterministic=True`, and it needs none."
    message = f'`{layer}` draws from the stream "{stream}", and this call passes {has}.'
    return _at_call(failure, message, fix)


def _immutable_collection(failure: Failure, variable: str, path: str, collection: str) -> Mistake:
    call = _binding_call(failure)
    given = call.argument("mutable") if call else None
    allows = f"`mutable={_code(given)}` does not allow it" if given else "that is not `mutable`"
    fix = (
        f'Pass `mutable=["{collection}"]`. `apply` then returns the output and the new variables: '
        f'keep their "{collection}" for the next call.'
    )
    if collection == "batch_stats":
        fix += " To evaluate, run the layer with `use_running_average=True` instead."
    message = f'The layer at "{path}" updates "{variable}" in "{collection}", and {allows}.'
    return _at_call(failure, message, fix)


def _misplaced_variables(failure: Failure, name: str, path: str, collection: str) -> Mistake:
    given = _variables(_binding_call(failure))
    wanted = [collection, *filter(None, [*path.split("/"), name])]
    tree = given.value if given else UNKNOWN
    depth, part = 0, tree
    while depth < len(wanted) and isinstance(part, Mapping) and wanted[depth] in part:
        depth, part = depth + 1, part[wanted[depth]]
    code, reached = _code(given), "".join(f'["{key}"]' for key in wanted[:depth])
    origins = given.whole.origins("the variables are made here") if given else ()
    is_twice = depth == 1 and isinstance(part, Mapping) and collection in part
    if is_twice or failure.says(models.PARAMS_TWICE):
        message = f'"{collection}" is nested twice: what is given for it has that key itself.'
        fix = f'Take `["{collection}"]` out of it where you keep it, or do not wrap it again.'
        if given and given.expression:
            made = given.expression.made((collection,))
            origins = (made.origin(f'this already has the key "{collection}"'),)
    elif not isinstance(part, Mapping):
        message = f"The variables that this call passes have no `{'/'.join(wanted)}`."
        fix = "Pass every collection that `init` returned for this model, nested as it was."
    elif depth == 0 and collection == "params" and part and not _has_collections(part, wanted):
        message = f'`{code}` starts with {_listed(part)}, without the level "params" above.'
        fix = f'Pass `{{"params": {code}}}`.'
    elif depth == 0:
        message = (
            f'The model reads the collection "{collection}", and `{code}` has {_listed(part)}.'
        )
        fix = f'Keep "{collection}" from what `init` returned, and pass it too.'
    else:
        message = f"The model reads `{'/'.join(wanted)}`, which is not in `{code}`."
        fix = (
            "Pass what `init` returned for this same model, called with the same method and flags."
        )
    rows = (
        f"wanted in variables{reached}: {_listed(wanted[depth : depth + 1])}  <-- missing",
        f"given  in variables{reached}: {_listed(part) if isinstance(part, Mapping) else ''}",
    )
    is_shown = isinstance(part, Mapping) and depth < len(wanted)
    return _at_call(failure, message, fix, origins, rows if is_shown else ())


def _has_collections(tree: Mapping[str, Any], wanted: list[str]) -> bool:
    """Whether its top level is one of collections, and not already that of the layers."""
    return len(wanted) > 1 and wanted[1] not in tree


def _no_variables(failure: Failure) -> Mistake | None:
    call = failure.user_call if isinstance(failure.error, TypeError | AttributeError) else None
    given = _variables(call)
    if call is None or given is None or given.value is UNKNOWN or isinstance(given.value, Mapping):
        return None
    code = _code(given)
    fix = "Pass what `init` returned first, then the input: `model.apply(variables, x)`."
    if is_a(given.value, "flax", "TrainState"):
        fix = f'Pass `{{"params": {code}.params}}`, with any other collections.'
        if isinstance(given.value.params, Mapping) and "params" in given.value.params:
            fix = f"Pass `{code}.params`."
    message = f"`apply` takes the dict of variables first, and `{code}` is no dict."
    return Mistake(failure.span, message, fix, given.whole.origins())


def _unbound_module(failure: Failure) -> Mistake | None:
    if failure.says(models.OUTSIDE_APPLY):
        module = failure.scope.value_of(getattr(failure.node, "value", None))
        if not is_linen_module(module) or getattr(module, "scope", None) is not None:
            return None  # It is bound, so the name is merely misspelt.
    if _binding_call(failure):
        return Mistake(
            failure.span,
            "This uses a Linen module that is not part of the one that is running, so it has no "
            "variables.",
            "Make it in `setup` or in a `@nn.compact` method, or hold it as a field of its parent.",
        )
    span = _outside_the_modules(failure)
    call = next((c for c in failure.user_calls if c.span.line == span.line), None)
    fix = "Its parameters are in the dict that `init` returns. Join them with `bind(variables)`."
    if call and isinstance(node := call.expression.node, ast.Call):
        called, rest = node.func, "".join(f", {ast.unparse(each)}" for each in node.args)
        is_method = not is_linen_module(call.expression.beside(called).value)
        if is_method and isinstance(called, ast.Attribute):
            rest, called = f'{rest}, method="{called.attr}"', called.value
        if is_linen_module((module := call.expression.beside(called)).value):
            fix = f"Call `{module.text}.apply(variables{rest})`, with the variables from `init`."
    message = "A Linen module holds no parameters, so it works only inside `init` and `apply`."
    return Mistake(span, message, fix)


def _own_init(failure: Failure) -> Mistake | None:
    call = failure.user_call
    if call is None or (owner := call.callee.owner) is None:
        return None
    module = owner.scope.value_of(getattr(owner.node, "func", owner.node))
    members = vars(module if isinstance(module, type) else type(module))
    for name, fix in _OWN_INIT.items():
        if syntax := function_syntax(members.get(name)):
            message = f"This `{name}` replaces Linen's own, which prepares the module's state."
            return blame(failure, Span(syntax[0], syntax[1].lineno, syntax[1].lineno), message, fix)
    return None


def _outside_setup(failure: Failure) -> Mistake:
    method = enclosing_scopes(failure.span)[0]
    name = getattr(method, "name", "the method")
    fix = f"Decorate `{name}` with `@nn.compact`, or move this into `setup`."
    if name == "__init__":
        fix = "Rename `__init__` to `setup`, and declare settings as fields."
    message = f"This makes a layer or a parameter in `{name}`, where Linen has no place to keep it."
    defined = Origin(failure.span.file, getattr(method, "lineno", 1), f"`{name}` is not compact")
    return blame(failure, None, message, fix, [defined])

"""Crime 5: an attempt to change something that cannot change."""

from __future__ import annotations

import ast
import dataclasses

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import tracing
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.observers.updates import ArrayUpdate
from jaxcrimes.diagnosis.rule import Mistake, message_rule, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.models import holds_arrays, is_a
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import statement_path
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import Span

_METHODS = {ast.Add: "add", ast.Sub: "subtract", ast.Mult: "multiply", ast.Div: "divide"}
_AT = "Make an updated copy with `.at[index].set(value)`, and keep what it returns."
_APPEND = "Make a longer copy with `jnp.append`. Under `jit`, fill an array of the final length."
_MISSING_METHODS = {
    "append": _APPEND,
    "extend": _APPEND,
    "insert": "Make a longer copy with `jnp.insert`.",
    "fill": "Make a new array with `jnp.full_like(x, value)`.",
    "resize": "Make a new array with `jnp.resize` or `jnp.pad`.",
    "put": _AT,
    "itemset": _AT,
}
_MASKED = "Choose each element: `x = jnp.where(mask, new, x)`."
_NUMPY_WRITERS = {
    "at": "Make an updated copy, as in `x = x.at[index].add(value)`.",
    "put": _AT,
    "put_along_axis": _AT,
    "copyto": _MASKED,
    "place": _MASKED,
    "putmask": _MASKED,
    "fill_diagonal": "Use `x = jnp.fill_diagonal(x, value, inplace=False)`.",
}
_NEVER = "and JAX arrays never change"


@message_rule("item-assignment", tracing.IMMUTABLE)
def item_assignment(failure: Failure) -> Mistake:
    statement = failure.statement
    target = getattr(statement, "target", failure.node)
    if not isinstance(target, ast.Subscript):
        message = "This call assigns into a JAX array, and JAX arrays never change."
        return on_failing_line(failure, message, "Use a function that returns a new array.")
    array = target.value
    if isinstance(array, ast.Attribute) and array.attr == "at":
        array = array.value
    method = _METHODS.get(type(getattr(statement, "op", None)), "set")  # type: ignore[arg-type]
    if _is_mask(failure.code(target.slice)):
        # JAX's own message offers `.at[mask].set`, which fails next under jit.
        fix = "With a boolean mask, choose each element: `x = jnp.where(mask, new, x)`."
    else:
        fix = (
            f"Make an updated copy with `.at[index].{method}(value)`, and keep what it returns: "
            "the original stays as it was."
        )
    message = f"This assigns into {quote(array)}, but JAX arrays never change, traced or not."
    return on_failing_line(failure, message, fix, at=target)


def _is_mask(index: Expression) -> bool:
    if isinstance(index.value, jax.Array | np.ndarray):
        return index.value.dtype == bool
    match index.node:
        case ast.UnaryOp(ast.Invert(), part) | ast.BinOp(part, ast.BitAnd() | ast.BitOr()):
            return _is_mask(index.beside(part))
        case ast.Tuple(parts):
            return any(_is_mask(index.beside(part)) for part in parts)
    made = index.made()
    is_test = made.scope.api_name(made.node).startswith(("is", "logical_"))
    return is_test or isinstance(made.node, ast.Compare)


@rule("frozen-object", on=Failure)
def frozen_object(failure: Failure) -> Mistake | None:
    target = getattr(failure.statement, "target", failure.node)
    owner = failure.scope.value_of(getattr(target, "value", None))
    is_frozen = isinstance(failure.error, dataclasses.FrozenInstanceError)
    if is_a(
        failure.error, "flax", "SetAttributeFrozenModuleError", "SetAttributeInModuleSetupError"
    ):
        fix = "Keep changing state in a variable collection, with `self.variable`, or return it."
    elif is_a(owner, "flax", "FrozenDict") and _is_store(target):
        fix = "Make an updated copy with `frozen.copy({key: value})`."
    elif is_frozen and (is_a(owner, "equinox") or failure.inside_library == "equinox"):
        fix = "Make an updated copy with `eqx.tree_at(lambda m: m.field, module, value)`."
    elif is_frozen and _is_jax_state(owner):
        fix = "Make an updated copy with `dataclasses.replace`, or Flax's `.replace(field=value)`."
    elif isinstance(failure.error, AttributeError) and _is_tuple_field(owner, target):
        fix = "Make an updated copy with `._replace(field=value)`."
    else:
        return None
    name = quote(target.value) if isinstance(target, ast.Attribute | ast.Subscript) else "an object"
    message = f"This assigns into {name}, which is frozen: like a JAX array, it never changes."
    return on_failing_line(failure, message, fix)


def _is_store(target: ast.AST | None) -> bool:
    return isinstance(getattr(target, "ctx", None), ast.Store) or isinstance(target, ast.Assign)


def _is_jax_state(owner: object) -> bool:
    """Any other frozen dataclass has nothing to do with JAX."""
    return jax.tree_util.is_tree_node(type(owner)) or holds_arrays(getattr(owner, "__dict__", {}))


def _is_tuple_field(owner: object, target: ast.AST | None) -> bool:
    is_field = getattr(target, "attr", "") in getattr(type(owner), "_fields", ())
    return is_field and _is_store(target) and holds_arrays(owner)


@rule("in-place-call", on=Failure)
def in_place_call(failure: Failure) -> Mistake | None:
    if (call := failure.call) is None:
        return None
    message = f"{quote(call.func)} changes an array in place, {_NEVER}."
    fix = _NUMPY_WRITERS.get(failure.called)
    outputs = [keyword.value for keyword in call.keywords if keyword.arg == "out"]
    if failure.says(tracing.IN_PLACE):
        fix = "Pass `inplace=False`, and keep the array that it returns."
    elif failure.says(tracing.OUT_ARGUMENT) or _numpy_refused(failure, outputs):
        message = f"`out=` writes into an array, {_NEVER}."
        fix = "Drop `out=`, and use the returned array."
    elif not _numpy_refused(failure, call.args[:1]):
        return None
    return on_failing_line(failure, message, fix) if fix else None


def _numpy_refused(failure: Failure, targets: list[ast.expr]) -> bool:
    is_jax = any(isinstance(failure.scope.value_of(node), jax.Array) for node in targets)
    return is_jax and failure.says(tracing.NUMPY_WANTS_ITS_OWN)


@rule("in-place-method", on=Failure)
def in_place_method(failure: Failure) -> Mistake | None:
    """What fails for want of an attribute: `del x[0]`, `x.shape = ...` and `x.append(...)`."""
    node = failure.node
    is_missing = isinstance(failure.error, AttributeError)
    if not (is_missing and isinstance(node, ast.Attribute | ast.Subscript)):
        return None
    name, fix = getattr(node, "attr", ""), None
    if isinstance(node.ctx, ast.Del) and not name:
        fix = "Make a shorter copy with `jnp.delete`, or with a slice."
    elif isinstance(node.ctx, ast.Store) and name == "shape":
        fix = "Make a reshaped copy with `.reshape`, and keep what it returns."
    elif isinstance(node.ctx, ast.Load):
        fix = _MISSING_METHODS.get(name)
    if not fix or not isinstance(failure.scope.value_of(node.value), jax.Array):
        return None
    return on_failing_line(failure, f"This changes {quote(node.value)} in place, {_NEVER}.", fix)


@message_rule("read-only-view", tracing.READ_ONLY)
def read_only_view(failure: Failure) -> Mistake | None:
    for node in ast.walk(failure.node) if failure.node else ():
        if _is_view_of_jax_array(failure.scope.value_of(node)):
            return on_failing_line(
                failure,
                f"{quote(node)} shares its memory with a JAX array, {_NEVER}.",
                "Copy it with `np.array(x)`: `np.asarray(x)` gives a read-only view.",
            )
    return None


def _is_view_of_jax_array(value: object) -> bool:
    if not isinstance(value, np.ndarray):
        return False
    owner = value.base
    return _is_view_of_jax_array(owner) or isinstance(getattr(owner, "obj", None), jax.Array)


@rule("discarded-update", on=ArrayUpdate)
def discarded_update(update: ArrayUpdate) -> Mistake | None:
    path = statement_path(update.span)
    if not path or any(isinstance(node, ast.Lambda) for node in path):
        return None
    match path[-1]:
        case ast.Expr(ast.Call(ast.Attribute(ast.Subscript(ast.Attribute(array, "at")), method))):
            what = f"`.at[...].{method}`"
        case ast.Expr(ast.Call(ast.Attribute(array, "sort"), args=[])) if path[0] is path[-2]:
            what = "Unlike NumPy's, `.sort()`"
        case _:
            return None
    return Mistake(
        Span.of_node(update.span.file, path[-1]),
        f"{what} returns a new array, and this line throws it away. "
        f"{quote(array)} stays as it was.",
        "Assign the result to a name, and use that from here on.",
    )


torch_in_place = habits.habit_rule("torch-in-place", "mutation")

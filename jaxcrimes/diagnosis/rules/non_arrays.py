"""Crime 15: a string, a function, a list or another object stands where JAX wants arrays."""

from __future__ import annotations

import ast
import dataclasses
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import arguments, axes
from jaxcrimes.diagnosis.call_wording import (
    as_code,
    blame,
    kind_of,
    listing,
    pointer,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.evidence.code.arguments import Argument, Leaf, UserCall
from jaxcrimes.evidence.code.classes import attributes_of, class_span, field_span, instances_in
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.functions import GRADIENTS, JACOBIANS
from jaxcrimes.evidence.code.models import holds_arrays, is_a
from jaxcrimes.evidence.code.scope import is_users, unwrapped
from jaxcrimes.evidence.code.wrappers import Callee, Wrapper, callee_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Function, Span, defined_as, is_user_file, syntax_tree

_REFUSALS = (arguments.NOT_AN_ARRAY, arguments.INVALID_TYPE, arguments.INVALID_DTYPE)
_NO_AXIS = (axes.NO_SUCH_AXIS, arguments.NO_LEADING_AXIS)
_NUMBERS = int | float | complex
# The parameters of JAX's own loops and conditionals that take functions.
_FUNCTIONS = ("f", "fun", "body_fun", "cond_fun", "true_fun", "false_fun", "branches")
_CONVERSIONS = {"pandas": "{}.to_numpy()", "torch": "{}.numpy()", "scipy": "{}.toarray()"}
_TO_NUMBERS = "Turn the values into numbers first, such as an integer id for each label."


def _is_array(value: Any) -> bool:
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind not in "OUSMm"
    return isinstance(value, jax.Array | _NUMBERS | jax.ShapeDtypeStruct)


def _is_refused_class(failure: Failure, value: object) -> bool:
    said = failure.read(arguments.REFUSED_CLASS)
    return said is None or said.kind == type(value).__name__


def _refused_class(failure: Failure) -> str:
    said = failure.read(arguments.REFUSED_CLASS)
    return f"a `{said.kind}`" if said else "something that is not made of numbers"


@message_rule("non-array-argument", *_REFUSALS)
def non_array_argument(failure: Failure) -> Mistake | None:
    if failure.demand or failure.says(arguments.INVALID_RESULT):
        return None
    call = failure.user_call
    for leaf in _traced_leaves(call) if call else ():
        is_suspect = leaf.value is not UNKNOWN and not _is_array(leaf.value)
        if call and is_suspect and _is_refused_class(failure, leaf.value):
            return _refused(failure, call, leaf)
    if mistake := list_as_array(failure, call):
        return mistake
    what, said = _refused_class(failure), failure.read(arguments.REFUSED_PATH)
    place = (
        f", as `{said.name}{said.path.text}`" if said and call and call.argument(said.name) else ""
    )
    fix = "Pass only arrays and numbers, in lists, tuples or dicts. Close over the rest."
    return blame(failure, None, f"JAX needs arrays here, and got {what}{place}.", fix)


def _traced_leaves(call: UserCall) -> list[Leaf]:
    traced = [each for each in call.arguments if each not in call.static_arguments()]
    outer = next(iter(call.callee.wrappers), None)
    if outer is None and not call.is_users:
        traced = [each for each in traced if each.parameter not in _FUNCTIONS]
        traced = [e for e in traced if e.position is not None or e.parameter in ("init", "xs")]
    elif outer and outer.name in GRADIENTS + JACOBIANS and not call.wrapper("jit"):
        traced = [each for each in traced if each.position in outer.listed("argnums", 0)]
    elif outer and outer.name.startswith("custom_"):
        traced = [each for each in traced if each.position not in outer.listed("nondiff_argnums")]
    elif outer and outer.name == "vmap" and not call.wrapper("jit"):
        shared = [at for at, axis in enumerate(outer.listed("in_axes")) if axis is None]
        traced = [each for each in traced if each.position not in shared]
    return [leaf for each in traced for leaf in each.leaves]


def _refused(failure: Failure, call: UserCall, leaf: Leaf) -> Mistake:
    wrappers, argument = call.callee.wrappers, leaf.argument
    if wrappers and isinstance(argument.value, tuple) and not _holds_data(argument):
        leaf = argument.whole  # An optimiser, or a record of settings.
    value = leaf.value
    by = call.wrapper("jit") or next(iter(wrappers), None)
    how = f"under `{by.name}` " if by else ""
    how += f"`{call.name}` takes only arrays and numbers"
    how += f" in `{argument.parameter}`" * (
        call.is_users and argument.parameter not in ("", argument.name)
    )
    message = f"`{leaf.name}` is {kind_of(value)}, but {how}."
    is_constant = argument.expression and isinstance(argument.expression.node, ast.Constant)
    if is_constant and not argument.parameter:
        message = f"This call passes {kind_of(value)}, but {how}."
    if (declared := _text_field(leaf)) is not None:
        return blame(failure, declared[0], message, declared[1], leaf.origins())
    fix, is_the_wrappers = _advice(call, by, leaf)
    defined = pointer(class_span(type(value)), f"`{type(value).__name__}` is not a pytree")
    origins = [*leaf.origins(), defined, pointer(by, f"`{call.name}` is traced here")]
    return blame(failure, by.span if by and is_the_wrappers else None, message, fix, origins)


def _holds_data(argument: Argument) -> bool:
    return any(isinstance(leaf.value, jax.Array | np.ndarray) for leaf in argument.leaves)


def _text_field(leaf: Leaf) -> tuple[Span, str] | None:
    """The field of a registered dataclass that holds the leaf, and how to declare it static."""
    for path, owner in instances_in(leaf.argument.name, leaf.argument.value):
        field, kind = leaf.name.removeprefix(f"{path}."), type(owner)
        is_declared = dataclasses.is_dataclass(kind) and not is_a(owner, "equinox")
        if (
            is_declared
            and not isinstance(leaf.value, np.ndarray)
            and (span := field_span(kind, field))
        ):
            mark = 'field(metadata={"static": True})'
            mark = "struct.field(pytree_node=False)" if hasattr(kind, "_flax_dataclass") else mark
            return span, f"Declare `{field}` static, with `{mark}`."
    return None


@rule("object-taken-for-array", on=Failure, evidence=Evidence.VALUES)
def object_taken_for_array(failure: Failure) -> Mistake | None:
    """JAX traces anything that has a `dtype`, as Flax's layers do, as if it were an array."""
    if not (isinstance(failure.error, AttributeError) and isinstance(failure.node, ast.Attribute)):
        return None
    owner = failure.code(failure.node.value)
    history = [each.node for each in owner.history()] if isinstance(owner.value, jax.Array) else []
    for call in failure.user_calls:
        for given in call.arguments if call.wrapper("jit") else ():
            is_object = hasattr(type(given.value), failure.node.attr) and not _is_array(given.value)
            if is_object and given.expression and given.expression.node in history:
                return _refused(failure, call, given.whole)
    return None


def _advice(call: UserCall, by: Wrapper | None, leaf: Leaf) -> tuple[str, bool]:
    """What to do, and whether that is a change to the wrapper."""
    argument, value, name = leaf.argument, leaf.value, leaf.name
    if conversion := _CONVERSIONS.get(defined_as(value)[0]):
        return f"Pass `{conversion.format(name)}`.", False
    if isinstance(value, range):
        return "Use `jnp.arange` in place of `range`.", False
    owners = [owner for _, owner in instances_in("", argument.value)] + [argument.value]
    is_equinox = any(is_a(owner, "equinox") for owner in owners)
    if by and by.library == "jax" and is_equinox and leaf.path and by.name != "pmap":
        return f"Use `eqx.filter_{by.name}`, which traces the arrays and leaves the rest.", True
    if leaf.path and by:
        fix = f"Take `{name}` out of `{argument.name}` before the call."
        if isinstance(value, np.ndarray):
            return f"{fix} If `{call.name}` needs it, encode it as numbers.", False
        how = (
            "pass it as a static argument" if by.name == "jit" else "let the function close over it"
        )
        return f"{fix} If `{call.name}` needs it, {how}.", False
    is_control_flow = call.name in ("scan", "cond", "switch", "while_loop", "fori_loop")
    if isinstance(value, np.ndarray) or (isinstance(value, str) and not (by or is_control_flow)):
        return _TO_NUMBERS, False
    arrays = [field for field, item in attributes_of(value).items() if holds_arrays(item)]
    is_owner = call.callee.owner is not None and argument.position == 0
    if arrays and is_users(value):
        fix = (
            f"`{type(value).__name__}` holds arrays in {listing(arrays)}, so register it as a "
            f"pytree, with `jax.tree_util.{_registering(value)}`."
        )
        if is_owner:
            fix += " Or jit a plain function, and have the method pass it those arrays."
        return fix, is_owner
    if by is None:
        return f"Let the function close over `{name}` in place of passing it through JAX.", False
    return _keep_out(by, argument, is_owner)


def _registering(value: object) -> str:
    return "register_dataclass" if dataclasses.is_dataclass(value) else "register_pytree_node_class"


def _keep_out(by: Wrapper, argument: Argument, is_owner: bool) -> tuple[str, bool]:
    parameter, value = argument.parameter, argument.value
    if by.name == "vmap" and argument.position is not None:
        return f"Give None as its entry in `in_axes`, at position {argument.position}.", True
    if by.name.startswith("custom_"):
        return "List its position in `nondiff_argnums`. The rules then get it first.", True
    if by.name in GRADIENTS + JACOBIANS:
        fix = f"`{by.name}` differentiates the argument at `argnums`, by default the first."
        return f"{fix} Set that to the position of the arrays that you mean.", True
    if by.name != "jit" or not (parameter.isidentifier() or argument.position is not None):
        return "Bind it with `functools.partial` before the transformation.", True
    names = (*by.listed("static_argnames"), parameter)
    positions = tuple(sorted([*by.listed("static_argnums"), argument.position or 0]))
    if parameter.isidentifier() and "static_argnums" not in by.options:
        option = f"static_argnames={as_code(names[0] if len(names) == 1 else names)}"
    elif argument.position is None:
        option = f"static_argnames={as_code(parameter)}"
    else:
        option = f"static_argnums={positions[0] if len(positions) == 1 else positions}"
    is_bare = by.is_decorator and not isinstance(by.expression.node, ast.Call)
    fix = f"Mark it static, with `{f'@partial(jax.jit, {option})' if is_bare else option}`."
    if type(value).__hash__ is None:
        return f"{fix} It must then be hashable, as a `@dataclass(frozen=True)` is.", True
    if is_owner:
        return f"{fix} Its attributes are then compiled in, so they must not change.", True
    return f"{fix} Each value then compiles once.", True


@record_rule("non-array-result", arguments.INVALID_RESULT)
def non_array_result(failure: Failure, said: arguments.BadResult) -> Mistake:
    call = failure.user_call
    callee = _defined_at(said.file, said.line) or (call.callee if call else Callee("the function"))
    result = callee.result
    history = result.history(said.path.keys) if result else []
    part = next((each for each in history if not isinstance(each.node, ast.Tuple)), None)
    what = _refused_class(failure) + f" at `{said.path.text}`" * bool(said.path.text)
    message = f"`{callee.name}` is traced, so it may return only arrays, but it returns {what}."
    fix = "Return only the arrays, and add the rest after the call."
    if history and isinstance(made := history[-1].node, ast.Call):
        built = history[-1].scope.value_of(made.func)
        if isinstance(built, type) and is_users(built):
            fix += f" Or register `{built.__name__}`: `jax.tree_util.{_registering(built)}`."
    origin = history[-1].origin("that value is made here") if part else None
    return blame(failure, result, message, fix, [origin])


def _defined_at(file: str, line: int) -> Callee | None:
    found = [
        node
        for node in ast.walk(syntax_tree(file) or ast.Pass())
        if isinstance(node, Function)
        and line in [each.lineno for each in (node, *getattr(node, "decorator_list", ()))]
    ]
    if not found or not is_user_file(file):
        return None
    syntax = (file, found[0]) if len(found) == 1 else None
    return Callee(getattr(found[0], "name", "lambda"), syntax=syntax)


@message_rule("list-as-array", arguments.NEEDS_ARRAY, *_NO_AXIS, evidence=Evidence.VALUES)
def needs_array(failure: Failure) -> Mistake | None:
    call = failure.user_call
    if failure.says(*_NO_AXIS):
        for argument in call.arguments if call else ():
            items = argument.value if type(argument.value) is list else []
            is_mapped = call and (call.callee.wrappers or argument.parameter == "xs")
            if is_mapped and items and all(isinstance(e, _NUMBERS) for e in jax.tree.leaves(items)):
                why = "JAX takes a list as a pytree, and finds no axis in its numbers"
                return _container(failure, argument.whole.name, argument.expression, items, why)
        return None
    what = _refused_class(failure)
    message = f"`jax.numpy` takes only arrays and numbers, and on this line it gets {what}."
    fix = "Make it an array first, with `jnp.asarray`."
    return list_as_array(failure, call) or blame(failure, None, message, fix)


def list_as_array(failure: Failure, call: UserCall | None) -> Mistake | None:
    """A function of a library's got a container, or None, where it takes one array."""
    if call is None or not failure.says(arguments.REFUSED_CLASS):
        return None
    why = f"`{call.name}` takes an array there"
    for argument in call.arguments:
        value = argument.value
        # `jnp.stack` takes a list, and refuses a list inside it.
        inner = list(enumerate(value)) if type(value) in (list, tuple) else []
        is_sequence = argument.parameter in ("arrays", "tup")
        found = [(f"{argument.name}[{at}]", item) for at, item in inner] if is_sequence else []
        for name, item in found or [(argument.name, value)]:
            if item is not UNKNOWN and _is_refused_class(failure, item) and not _is_array(item):
                expression = None if is_sequence else argument.expression
                name = expression.text if expression else name
                return _container(failure, name, expression, item, why)
    return None


def _container(
    failure: Failure, name: str, expression: Expression | None, value: object, why: str
) -> Mistake:
    made = expression.made() if expression else None
    origins = [made.origin(f"`{name}` is made here")] if made else []
    if conversion := _CONVERSIONS.get(defined_as(value)[0]):
        fix = f"Use `{conversion.format(name)}`."
    elif value is None:
        fix = f"Give `{name}` an array, or skip this line when it is None."
        maker = made.beside(made.node.func) if made and isinstance(made.node, ast.Call) else None
        if maker and is_users(unwrapped(maker.value)) and not (callee := callee_of(maker)).results:
            fix = f"`{callee.name}` returns nothing. End it with a `return` of the array."
            return blame(failure, callee.definition, f"`{name}` is None, but {why}.", fix, origins)
    elif isinstance(value, list | tuple | range) and _stacks(value):
        fix = f"Make it one array first: `jnp.asarray({name})`."
    elif isinstance(value, dict | list | tuple):
        fix = "Pick out the array that you mean, or apply this to each with `jax.tree.map`."
    else:
        fix = "Pass an array in its place." if not callable(value) else "Call it, if you mean to."
    return blame(failure, None, f"`{name}` is {kind_of(value)}, but {why}.", fix, origins)


def _stacks(items: Any) -> bool:
    """Whether `jnp.asarray` could make one array of them, as far as is known."""
    shapes = {getattr(leaf, "shape", ()) for leaf in jax.tree.leaves(items) if leaf is not UNKNOWN}
    return len(shapes) <= 1 and not any(isinstance(item, dict) for item in items)


@message_rule("container-in-arithmetic", arguments.OPERANDS)
def container_in_arithmetic(failure: Failure) -> Mistake | None:
    match failure.node:
        case ast.BinOp(left, _, right) | ast.AugAssign(left, _, right) if not failure.demand:
            operands = [failure.code(node) for node in (left, right)]
        case _:
            return None
    has_array = failure.says(arguments.ARRAY_OPERAND)
    for operand in operands:
        value = operand.value
        is_tree = value is not UNKNOWN and jax.tree_util.is_tree_node(type(value))
        if is_tree and (has_array or holds_arrays(value)):
            why = "arithmetic works on arrays, not on what holds them"
            return _container(failure, operand.text, operand, value, why)
    return None


@message_rule("list-as-index", arguments.LIST_AS_INDEX, arguments.STRING_AS_INDEX)
def list_as_index(failure: Failure) -> Mistake:
    is_list = failure.says(arguments.LIST_AS_INDEX)
    for node in ast.walk(failure.node) if failure.node else ():
        if isinstance(node, ast.Subscript):
            index = failure.code(node.slice)
            if is_list and (type(index.value) is list or isinstance(index.node, ast.ListComp)):
                why = "JAX takes several positions only as an array"
                return _container(failure, index.text, index, [], why)
            indexed = index.beside(node.value)
            if isinstance(index.value, str) and isinstance(indexed.value, jax.Array):
                message = f"`{indexed.text}` is {kind_of(indexed.value)}, which has no named parts."
                made = indexed.made().origin(f"`{indexed.text}` comes from here")
                fix = "Index it by position, or pass the dict that you mean in its place."
                return blame(failure, None, message, fix, [made])
    message = f"An array is indexed with a {'list' if is_list else 'string'} here."
    return blame(failure, None, message, "Index it with integers, or with an array of them.")

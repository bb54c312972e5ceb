"""Crime 23: a seed, a batch of keys or part of a key stands where one key is wanted."""

from __future__ import annotations

import ast
from collections.abc import Iterator

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import keys
from jaxcrimes.diagnosis import habits
from jaxcrimes.diagnosis.call_wording import (
    blame,
    call_that_gave,
    kind_of,
    pointer,
    unpacking,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.arguments import Leaf, UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.models import is_a
from jaxcrimes.evidence.code.scope import quote
from jaxcrimes.evidence.code.syntax import loop_around
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, defined_as, enclosing_scopes

_REFUSALS = (keys.SEED, keys.HALF_A_KEY, keys.OTHER_ARRAY, keys.OTHER_OBJECT, keys.LINEN_RNGS)
_MAKE_ONE = "Make one with `jax.random.key(0)`, and `jax.random.split` it for each further use."
_ARRAYS = (jax.Array, np.ndarray, np.generic)


def _key_shape(value: object) -> tuple[int, ...] | None:
    """How many keys an array holds, as a shape; None if it holds none."""
    if not isinstance(value, _ARRAYS):
        return None
    if jax.dtypes.issubdtype(value.dtype, jax.dtypes.prng_key):
        return value.shape
    return value.shape[:-1] if value.dtype == np.uint32 and value.shape[-1:] == (2,) else None


def _is_typed_key(value: object) -> bool:
    return isinstance(value, jax.Array) and _key_shape(value) == value.shape


def _is_raw_key(value: object) -> bool:
    return _key_shape(value) == () and not _is_typed_key(value)


def _in_place_of_key(call: UserCall | None) -> Leaf | None:
    """What a library's function got for its key. An initialiser has no signature to ask."""
    if call is None:
        return None
    unnamed = (each for each in call.arguments[:1] if not each.parameter)
    given = call.argument("key") or call.argument("rngs") or next(unnamed, None)
    if given and given.parameter == "rngs" and isinstance(given.value, dict):
        return next((leaf for leaf in given.leaves if _key_shape(leaf.value) != ()), None)
    return given.whole if given else None


def _history(leaf: Leaf | None) -> list[Expression]:
    return leaf.argument.expression.history(leaf.path) if leaf and leaf.argument.expression else []


def _code(leaf: Leaf) -> str:
    history = _history(leaf)
    return history[bool(leaf.path) and len(history) > 1].text if history else leaf.name


@message_rule("batch-of-keys", keys.BATCH, keys.LINEN_RNGS, evidence=Evidence.VALUES)
def batch_of_keys(failure: Failure) -> Mistake | None:
    said, leaf = failure.read(keys.BATCH), _in_place_of_key(failure.user_call)
    shape = _key_shape(leaf.value) if leaf else None
    if not said and not shape:
        return None
    if said and said.shape in ((1,), (1, 2)) and not shape:
        shape = (1,)
    history = _history(leaf)
    if shape == (2,) and (mistake := _split_kept_whole(failure, history)):
        return mistake
    size = int(np.prod(shape)) if shape else 0
    count = f"{size} keys" if size > 1 else "an array of keys"
    advice = "map over them with `jax.vmap`, giving `{}` the axis 0"
    name, span = _code(leaf) if leaf else "keys", failure.span
    called = quote(failure.call.func) if failure.call else "this call"
    for call, given in _callers_that_pass(failure, history):
        name, span, called = given.text, call.span, f"`{call.name}`"
        if call.wrapper("vmap"):
            advice = "map over every axis of `{}`: `in_axes` leaves one of them out"
    message = (
        f"`{name}` holds {count}, and {called} draws from one." if leaf else f"This is {count}."
    )
    fix = (
        f"For one result from each key, {advice.format(name)}. For a single result, of any shape, "
        "pass one key."
    )
    fix = f"Take the key out with `{name}[0]`." if shape == (1,) else fix
    origins = [pointer(failure.span, "one key is needed here")]
    origins += [each.origin("the keys are made here") for each in history[-1:]]
    return blame(failure, span, message, fix, origins)


def _split_kept_whole(failure: Failure, history: list[Expression]) -> Mistake | None:
    """As in `key = split(key)`, where the code goes on as if that were one key."""
    names = [e for e in history if isinstance(e.node, ast.Name | ast.Attribute)]
    names = [each for each in names if _key_shape(each.value) == (2,)]
    if not names or any(map(_is_taken_apart, names)):
        return None
    # In a loop, the `split` that fails may be the one that made the pair on the last pass.
    failing = [failure.code(failure.call)] if failure.call else []
    for made in [history[-1], *failing * bool(loop_around(failure.span))]:
        match made.node:
            case ast.Call(split, [key], []) if made.beside(split).value is jax.random.split:
                old, new = ast.unparse(key), names[-1].text
                pair = (
                    f"{new}, subkey" if old == new or isinstance(key, ast.Call) else f"{old}, {new}"
                )
                message = f"`split` returns two keys in one array, and this keeps both in `{new}`."
                return blame(failure, made, message, f"Unpack them: `{pair} = {made.text}`.")
    return None


def _is_taken_apart(name: Expression) -> bool:
    """Whether its function indexes it or loops over it, and so knows that there are several."""
    code = ast.unparse(name.node)
    for node in ast.walk(enclosing_scopes(name.span)[0]):
        match node:
            case ast.Subscript(part) | ast.For(iter=part) | ast.comprehension(iter=part):
                if ast.unparse(part) == code:
                    return True
    return False


def _callers_that_pass(
    failure: Failure, history: list[Expression]
) -> Iterator[tuple[UserCall, Expression]]:
    """The calls, from the inside out, that hand the value to functions written for one key."""
    inner = history[:1]
    for call in failure.user_calls[1:]:
        given = [a.expression for a in call.arguments if a.expression]
        passed = [each for each in given if any(each.node is h.node for h in history)]
        if not passed or _is_taken_apart(inner[0]) or loop_around(inner[0].span):
            return
        yield call, passed[0]
        inner = passed


@message_rule("raw-key-taken-apart", keys.HALF_A_KEY, evidence=Evidence.CAUSE)
def raw_key_taken_apart(failure: Failure) -> Mistake | None:
    if not (leaf := _in_place_of_key(failure.user_call)):
        return None
    if leaf.value is not UNKNOWN and getattr(leaf.value, "dtype", None) != np.uint32:
        return None
    wholes = [each for each in _history(leaf) if _is_raw(each)]
    mapped = (
        argument.expression
        for call in failure.user_calls
        if call.wrapper("vmap", "pmap") or call.function in (jax.lax.scan, jax.lax.map)
        for argument in call.arguments
        if argument.expression and argument.parameter != "init" and _is_raw(argument.expression)
    )
    if (whole := next(iter([*wholes, *mapped]), None)) is None:
        return None
    message = (
        f"`{whole.text}` is one raw key, made of two numbers. This takes it apart as if it were "
        "several keys, and a single number is no key."
    )
    fix = f"Make as many keys as you need with `jax.random.split({whole.text}, n)`."
    return blame(failure, whole, message, fix)


def _is_raw(code: Expression) -> bool:
    made = code.scope.value_of(getattr(code.node, "func", None))
    return _is_raw_key(code.value) or made is jax.random.PRNGKey


@message_rule("not-a-key", *_REFUSALS)
def not_a_key(failure: Failure) -> Mistake:
    call = failure.user_call
    if not call or not (leaf := _in_place_of_key(call)):
        message = "Something that this line uses as a random key is not one."
        return on_failing_line(failure, message, _MAKE_ONE)
    code, value = _code(leaf), leaf.value
    takes = f"`{call.name}` takes a key there"
    others = [each for each in call.arguments if _key_shape(each.value) == ()]
    is_integer = isinstance(value, _ARRAYS) and value.dtype.kind in "iu"
    if others and leaf.argument.position is not None:
        message = f"`{code}` stands where the key belongs, and `{others[0].name}` comes after it."
        fix = f"Pass `{others[0].name}` first."
    elif is_a(value, "flax", "Rngs", "RngStream"):
        message, fix = f"`{code}` is a source of keys, and {takes}.", f"Call it: `{code}()`."
    elif _is_numpy_call(call, leaf):
        return _no_key(failure, call)
    elif type(value) is int or (is_integer and not value.shape) or failure.says(keys.SEED):
        message = f"`{code}` is a number, and {takes}. A seed is only what a key is made from."
        fix = f"Make the key with `jax.random.key({code})`."
    elif (is_integer and value.shape == (2,)) or _is_pair_of_numbers(value):
        message = f"`{code}` may be a key's data, but is no array of `uint32`, and {takes}."
        fix = f"Restore it with `jax.random.wrap_key_data(jnp.asarray({code}, jnp.uint32))`."
    elif type(value) in (list, tuple) and value and _key_shape(value[0]) == ():
        message = f"`{code}` is a {type(value).__name__} that holds a key, and {takes}."
        fix = f"Take the key out of it, as in `{code}[0]`."
    else:
        what = "no key" if value is UNKNOWN else kind_of(value)
        message, fix = f"`{code}` is {what}, and {takes}.", f"Pass a key. {_MAKE_ONE}"
    origins = [each.origin(f"`{code}` comes from here") for each in _history(leaf)[::-1]]
    return blame(failure, None, message, fix, origins)


def _is_pair_of_numbers(value: object) -> bool:
    return type(value) is list and [type(part) for part in value] == [int, int]


def _is_numpy_call(call: UserCall, leaf: Leaf) -> bool:
    """Whether the key was left out, so that a shape, a bound or the data has moved up."""
    value, node = leaf.value, getattr(leaf.argument.expression, "node", None)
    if leaf.argument.position is None:
        return False
    if type(value) is tuple:
        return all(type(size) is int or size is UNKNOWN for size in value)
    shape = call.argument("shape")
    has_bounds = isinstance(node, ast.Constant) and shape and type(shape.value) in (int, float)
    is_data = isinstance(value, _ARRAYS) and value.dtype.kind == "f"
    return bool(has_bounds) or type(value) is float or is_data


@rule("no-key", on=Failure, evidence=Evidence.CAUSE)
def no_key(failure: Failure) -> Mistake | None:
    """A function of `jax.random`, or an Equinox layer, that was called as NumPy's would be."""
    if not isinstance(failure.error, TypeError) or not (call := failure.user_call):
        return None
    if failure.says(*_REFUSALS):
        return None
    if failure.library == "equinox" and failure.says(keys.LEFT_OUT):
        message = f"`{call.name}` draws its first weights when it is made, and has no key."
        return on_failing_line(failure, message, f"Pass `key=`. {_MAKE_ONE}")
    is_draw = getattr(jax.random, call.name, None) is call.function
    if not is_draw or call.callee.parameters[:1] != ["key"] or call.callee.bound:
        return None
    given = call.argument("key")
    if given and (_key_shape(given.value) is not None or _may_be_key(given.whole)):
        return None
    return _no_key(failure, call)


def _may_be_key(leaf: Leaf) -> bool:
    """What a call of `jax.numpy` computes on the spot is data."""
    if leaf.value is not UNKNOWN or (code := leaf.argument.expression) is None:
        return False
    function = code.scope.value_of(getattr(code.node, "func", None))
    return getattr(jax.numpy, defined_as(function)[1], None) is not function


def _no_key(failure: Failure, call: UserCall) -> Mistake:
    names = {"rngs": "key", "*args": "..."}
    wanted = [names.get(n, n) for n in call.callee.parameters if n not in ("self", "dtype")]
    usage = f"`{call.name}({', '.join(wanted[:4])})`" if wanted else "it with the key first"
    return on_failing_line(
        failure,
        f"`{call.name}` is given no key. JAX has no global generator, so the key comes first.",
        f"Call {usage}. For the key: {_MAKE_ONE[0].lower()}{_MAKE_ONE[1:]}",
    )


@record_rule("not-a-seed", keys.NOT_A_SEED)
def not_a_seed(failure: Failure, said: keys.BadSeed) -> Mistake | None:
    call = failure.user_call
    if call is None or not call.arguments:
        return None
    leaf = (call.argument("seed") or call.arguments[0]).whole
    code, value = _code(leaf), leaf.value
    if _key_shape(value) is not None or said.is_key:
        what, fix = "a key already", f"Use `{code}` as it is."
    elif said.is_no_integer:
        what, fix = "no integer", f"Convert it, as in `jax.random.key(int({code}))`."
        if isinstance(value, jax.core.Tracer):
            fix = f"Convert it, as in `jax.random.key({code}.astype(int))`."
    else:
        what, fix = "an array", f"For a key from each seed, use `jax.vmap(jax.random.key)({code})`."
    message = f"A seed is one integer, and `{code}` is {what}."
    return blame(failure, None, message, fix, leaf.origins())


@message_rule("array-folded-in", keys.FOLDED_ARRAY)
def array_folded_in(failure: Failure) -> Mistake:
    message = "`fold_in` makes one key from one integer, and this gives it an array."
    fix = "For a key from each integer, use `jax.vmap(jax.random.fold_in, (None, 0))`."
    return blame(failure, None, message, fix)


@rule("key-as-array", on=Failure, evidence=Evidence.VALUES)
def key_as_array(failure: Failure) -> Mistake | None:
    """A typed key refuses most of what an array allows."""
    node, scope = failure.expression, failure.scope
    operands = [getattr(node, "value", node), getattr(failure.statement, "value", None)]
    operands += ast.walk(node) if node else ()
    key = next((each for each in operands if _is_typed_key(scope.value_of(each))), None)
    name = ast.unparse(key) if key else "key"
    is_operand = key is not None and key is getattr(node, "value", None)
    is_indexed = is_operand and isinstance(node, ast.Subscript) and not scope.value_of(key).shape
    if failure.says(keys.KEY_AS_SEQUENCE) or is_indexed:
        message = "This takes one key apart as if it were several."
        fix = f"Make as many as you need with `jax.random.split({name}, n)`."
    elif failure.says(keys.KEY_AS_NUMBER):
        message = "This computes with a key as if it were a number."
        fix = f"For a new key, use `jax.random.split`, or `jax.random.fold_in({name}, integer)`."
    elif failure.says(keys.KEY_AS_DATA) or (is_operand and getattr(node, "attr", "") == "tolist"):
        message = "This needs plain numbers, and gets a typed key."
        fix = f"Take them out with `jax.random.key_data({name})`; `wrap_key_data` is the way back."
    else:
        return None
    return on_failing_line(failure, message, fix)


@rule("split-count", on=Failure, evidence=Evidence.VALUES)
def split_count(failure: Failure) -> Mistake | None:
    found = unpacking(failure)
    call = call_that_gave(found[1]) if found else None
    if not (found and call and call.function is jax.random.split and call.arguments):
        return None
    if any(isinstance(name, ast.Starred) for name in found[0]):
        return None
    count, key = len(found[0]), call.arguments[0].expression
    message = f"The code unpacks {count} keys, and `{call.expression.text}` makes another number."
    fix = f"Ask for that many: `jax.random.split({key.text if key else 'key'}, {count})`."
    return blame(failure, call.span, message, fix)


torch_generator = habits.habit_rule("torch-generator", "key-handling")

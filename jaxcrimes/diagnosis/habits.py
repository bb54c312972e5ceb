"""Habits from PyTorch that JAX refuses: how to tell each, its crime, and the JAX spelling."""

from __future__ import annotations

import ast
from dataclasses import dataclass

import jax
import jax.numpy as jnp

from jaxcrimes._jax_compat.messages import structures
from jaxcrimes.diagnosis.rule import Evidence, Mistake, Rule
from jaxcrimes.evidence.code.models import is_a, is_linen_module
from jaxcrimes.evidence.code.scope import Scope, quote
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.source import UNKNOWN, Span, text_of

# A table has each crime's spellings by PyTorch's name; the crime "" is for those that are none.
# In a spelling, `{x}` is the code before the dot and `{args}` is the code between the brackets.
_Table = dict[str, dict[str, str]]
_GRAD = "Make the loss a function of the parameters, and call `grads = jax.grad(loss_fn)(params)`."
_NO_FLAG = "Drop it: `jax.grad` differentiates its function's first argument, or its `argnums`."
_NO_TAPE = "Drop it: JAX records nothing outside `jax.grad`. Inside, use `jax.lax.stop_gradient`."
_SEED = "Make a key with `key = jax.random.key({args})`, and pass a fresh part of it to each draw."
_PLACE = "Drop it: JAX uses an accelerator if there is one. `jax.device_put` chooses another."
_TYPES = {
    **{"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16"},
    **{"long": "int32", "int": "int32", "short": "int16", "byte": "uint8", "bool": "bool"},
}
_IN_JNP = ["abs", "exp", "log", "log1p", "sqrt", "square", "sin", "cos", "tanh", "sign", "floor"]
_IN_JNP += ["ceil", "isnan", "isfinite", "tril", "triu", "diag", "unique", "flip", "roll", "matmul"]
_IN_NN = ("softmax", "log_softmax", "relu", "sigmoid", "logsumexp")
_OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "pow": "**"}
_COMPARISONS = {"eq": "==", "ne": "!=", "gt": ">", "lt": "<", "ge": ">=", "le": "<="}
_DRAWS = {"randn": "normal", "rand": "uniform", "randn_like": "normal", "rand_like": "uniform"}
_DRAWN = {name: f"Write `jax.random.{draw}(key, shape)`." for name, draw in _DRAWS.items()} | {
    "randperm": "Write `jax.random.permutation(key, {args})`.",
    "manual_seed": _SEED,
    "seed": _SEED,
}

_OF_ARRAYS: _Table = {
    "dtypes": {
        **{name: f"Write `{{x}}.astype(jnp.{dtype})`." for name, dtype in _TYPES.items()},
        "to": "Write `{x}.astype({args})`.",
        "type": "Write `{x}.astype({args})`.",
        "type_as": "Write `{x}.astype({args}.dtype)`.",
    },
    "shape-mismatch": {
        "unsqueeze": "Write `jnp.expand_dims({x}, {args})`.",
        "permute": "Write `{x}.transpose({args})`.",
        "expand": "Write `jnp.broadcast_to({x}, shape)`, with every size spelt out.",
        "expand_as": "Write `jnp.broadcast_to({x}, {args}.shape)`.",
        "view_as": "Write `{x}.reshape({args}.shape)`.",
        "dim": "Write `{x}.ndim`.",
        "numel": "Write `{x}.size`.",
        "t": "Write `{x}.T`.",
        "chunk": "Write `jnp.array_split({x}, {args})`.",
        "unbind": "Write `jnp.unstack({x}, axis=...)`.",
    },
    "differentiation": {
        "backward": _GRAD,
        "grad": _GRAD,
        "detach": "Write `jax.lax.stop_gradient({x})`; outside `jax.grad`, just drop it.",
        "requires_grad": _NO_FLAG,
        "requires_grad_": _NO_FLAG,
        "retain_grad": _NO_FLAG,
    },
    "mutation": {
        **{f"{n}_": f"Write `{{x}} = {{x}} {sign} {{term}}`." for n, sign in _OPERATORS.items()},
        "zero_": "Write `{x} = jnp.zeros_like({x})`.",
        "fill_": "Write `{x} = jnp.full_like({x}, {args})`.",
        "clamp_": "Write `{x} = jnp.clip({x}, {args})`.",
        "masked_fill_": "Write `{x} = jnp.where({args}, {x})`.",
        "index_add_": "Write `{x} = {x}.at[index].add(values)`.",
        "scatter_add_": "Write `{x} = {x}.at[index].add(values)`.",
        "scatter_": "Write `{x} = {x}.at[index].set(values)`.",
        "copy_": "Write `{x} = {args}`.",
        "normal_": "Write `{x} = jax.random.normal(key, {x}.shape)`.",
        "uniform_": "Write `{x} = jax.random.uniform(key, {x}.shape)`.",
    },
    "": {
        **{name: f"Write `jnp.{name}({{x}}{{more}})`." for name in _IN_JNP},
        **{name: f"Write `jax.nn.{name}({{x}}{{more}})`." for name in _IN_NN},
        **{n: f"Write `{{x}} {s} {{term}}`." for n, s in (_OPERATORS | _COMPARISONS).items()},
        "numpy": "Write `np.asarray({x})`, outside any traced function.",
        "cpu": "Drop it: `np.asarray` fetches an array from any device.",
        "cuda": _PLACE,
        "clone": "Drop it: JAX arrays never change, so nothing needs a copy.",
        "contiguous": "Drop it: the compiler chooses the layout.",
        "clamp": "Write `jnp.clip({x}{more})`.",
        "masked_fill": "Write `jnp.where({args}, {x})`.",
        "gather": "Write `jnp.take_along_axis({x}, index, axis)`.",
        "norm": "Write `jnp.linalg.norm({x})`, with `ord=` and `axis=` as needed.",
        "topk": "Write `jax.lax.top_k({x}{more})`.",
        "mm": "Write `{x} @ {term}`.",
        "bmm": "Write `{x} @ {term}`.",
    },
}
_OF_MODULES: _Table = {
    "dtypes": {"long": "Write `jnp.int32`.", "FloatTensor": "Write `jnp.array({args}, float)`."},
    "shape-mismatch": {
        "cat": "Write `jnp.concatenate({args})`.",
        "unsqueeze": "Write `jnp.expand_dims({args})`.",
        "permute": "Write `jnp.transpose({args})`.",
        "flatten": "Write `x.reshape(...)` or `jnp.ravel(x)`.",
    },
    "differentiation": {"no_grad": _NO_TAPE, "inference_mode": _NO_TAPE, "autograd": _GRAD},
    "key-handling": _DRAWN | {"random": "Draw with `jax.random`, as `jax.random.normal(key)`."},
    "": {
        **{name: f"Write `jax.nn.{name}({{args}})`." for name in _IN_NN},
        **dict.fromkeys(("tensor", "as_tensor", "from_numpy"), "Write `jnp.asarray({args})`."),
        "Tensor": "Write `jax.Array` for the type, and `jnp.array` to make one.",
        "clamp": "Write `jnp.clip({args})`.",
        "gather": "Write `jnp.take_along_axis(x, index, axis)`.",
        "norm": "Write `jnp.linalg.norm({args})`.",
        "topk": "Write `jax.lax.top_k({args})`.",
        **dict.fromkeys(("mm", "bmm"), "Write `jnp.matmul({args})`."),
    },
}
_OF_MODELS: _Table = {
    "model-state": {
        "step": "Write `updates, opt_state = {x}.update(grads, opt_state, params)`, then "
        "`params = optax.apply_updates(params, updates)`.",
        "zero_grad": "Drop it: `jax.grad` returns fresh gradients, and nothing accumulates.",
        **dict.fromkeys(("parameters", "state_dict"), "Use the dict that `{x}.init` returns."),
        **dict.fromkeys(("train", "eval"), "Pass a flag through `{x}.apply` to the layers."),
    }
}
_OF_KEYWORDS: _Table = {
    "shape-mismatch": {
        "dim": "Write `axis=`.",
        "dims": "Write `axis=`, or `axes=` for a transpose.",
        "keepdim": "Write `keepdims=`.",
        "size": "Write `shape=`.",
    },
    "differentiation": {"requires_grad": _NO_FLAG},
    "key-handling": {"generator": "Pass a key as the first argument."},
    "": {"unbiased": "Write `ddof=1` for the unbiased estimate; the default is `ddof=0`."},
}
# JAX arrays have these names too, for something else.
_OF_NAMESAKES = {
    "size()": "Write `{x}.shape`.",
    "size(i)": "Write `{x}.shape[{args}]`.",
    "view(...)": "Write `{x}.reshape({args})`.",
    "transpose(i, j)": "Write `{x}.swapaxes({args})`.",
    "flatten(i)": "Write `{x}.reshape(*{x}.shape[:{args}], -1)`.",
}
_KEYWORDS = {"dim": "axis", "keepdim": "keepdims"}
_FILLERS = (jnp.zeros, jnp.ones, jnp.empty)


@dataclass(frozen=True)
class Habit:
    """`written` is what a sentence calls it, and `node` is the code to underline."""

    crime: str
    written: str
    spelling: str
    node: ast.expr


def spellings() -> dict[str, dict[str, str]]:
    """The tables as a page shows them: under a title, JAX's spelling for each of PyTorch's."""
    tables = (
        ("Tensors", "`x.{}`", [_OF_NAMESAKES, *_OF_ARRAYS.values()]),
        ("Functions", "`torch.{}`", _OF_MODULES.values()),
        ("Keywords", "`{}=`", _OF_KEYWORDS.values()),
        ("Models and optimisers, with Flax's Linen and Optax", "`x.{}`", _OF_MODELS.values()),
    )
    return {
        title: {
            written.format(name): spelling.format(x="x", args="…", more=", …", term="y")
            for rows in groups
            for name, spelling in rows.items()
        }
        for title, written, groups in tables
    }


def habit_rule(id: str, crime: str) -> Rule[Failure]:
    """The rule for those habits that belong to one crime."""

    def judge(failure: Failure) -> Mistake | None:
        habit = failed_habit(failure)
        if habit is None or habit.crime != crime:
            return None
        span = Span.of_node(failure.span.file, habit.node)
        return Mistake(
            span if span.line == failure.span.line else failure.span,
            f"{habit.written} is how PyTorch spells it, and JAX does not.",
            f"{habit.spelling}{_others_on_line(failure, habit)}",
            fix_kind="respelling",
        )

    return Rule(id, Failure, judge, Evidence.VALUES)


def advice_for(failure: Failure) -> str:
    """JAX's spelling for a habit that is no crime, or ""."""
    if (habit := failed_habit(failure)) is None:
        return ""
    return f"{habit.written} is PyTorch's. {habit.spelling}{_others_on_line(failure, habit)}"


def failed_habit(failure: Failure) -> Habit | None:
    error, node = failure.error, failure.node
    if isinstance(error, AttributeError) and isinstance(node, ast.Attribute):
        owner = failure.scope.value_of(node.value)
        call = next((n for n in failure.nodes if getattr(n, "func", None) is node), None)
        return _missing_name(node, call, error.obj if owner is UNKNOWN else owner, failure.scope)
    if not (call := failure.call) or not failure.called:
        return None
    is_jax = failure.library == "jax" or (failure.library == "" and _is_array_method(failure))
    if not is_jax:
        return None
    said = failure.read(structures.SIGNATURE)
    if said and (row := _look_up(_OF_KEYWORDS, keyword := said.unknown_keyword)):
        is_written = any(each.arg == keyword for each in call.keywords)
        return Habit(row[0], f"`{keyword}=`", row[1], call) if is_written else None
    return _other_arguments(call, failure.scope)


def _is_array_method(failure: Failure) -> bool:
    """For an array that is computed on the spot, as in `(a + b).view(-1)`."""
    parts = ast.walk(failure.call) if failure.call else ()
    has_array = any(isinstance(failure.scope.value_of(part), jax.Array) for part in parts)
    return hasattr(jax.Array, failure.called) and (has_array or failure.shows_jax)


def _look_up(table: _Table, name: str) -> tuple[str, str] | None:
    return next(((crime, rows[name]) for crime, rows in table.items() if name in rows), None)


def _missing_name(
    node: ast.Attribute, call: ast.AST | None, owner: object, scope: Scope
) -> Habit | None:
    name = node.attr
    if isinstance(owner, jax.Array):
        found = _look_up(_OF_ARRAYS, name)
        if found is None and name.endswith("_") and not name.startswith("_"):
            found = "mutation", "Compute a new array, and assign it to `{x}`."
        if name == "to" and isinstance(call, ast.Call) and not _names_dtype(call, scope):
            found = "", _PLACE
    elif any(owner is module for module in (jax, jnp, jax.random, jax.nn)):
        found = _look_up(_OF_MODULES, name)
    elif is_linen_module(owner) or is_a(owner, "optax", "GradientTransformation"):
        found = _look_up(_OF_MODELS, name)
    else:
        return None
    return _habit(*found, node, call) if found else None


def _names_dtype(call: ast.Call, scope: Scope) -> bool:
    given = [*call.args, *(each.value for each in call.keywords)]
    values = map(scope.value_of, given)
    return any(isinstance(value, type | jnp.dtype) for value in values)


def _habit(crime: str, spelling: str, node: ast.Attribute, call: ast.AST | None) -> Habit:
    given = [text_of(each) for each in getattr(call, "args", ())]
    for each in getattr(call, "keywords", ()):
        given.append(f"{_KEYWORDS.get(each.arg, each.arg)}={text_of(each.value)}")
    args, owner = ", ".join(given), text_of(node.value)
    is_tight = isinstance(node.value, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    if not is_tight and ("{x}." in spelling or "{x} " in spelling):
        owner = f"({owner})"
    is_compound = any(isinstance(each, ast.BinOp) for each in getattr(call, "args", ()))
    term = f"({args})" if is_compound else args
    spelling = spelling.format(x=owner, args=args, more=f", {args}" * bool(args), term=term)
    return Habit(crime, f"`.{node.attr}{'()' * bool(call)}`", spelling, node)


def _other_arguments(call: ast.Call, scope: Scope) -> Habit | None:
    """Names that JAX has too, for something else."""
    values = [scope.value_of(each) for each in call.args]
    are_sizes = all(type(value) is int or value is UNKNOWN for value in values)
    if any(scope.value_of(call.func) is filler for filler in _FILLERS):
        if len(values) < 2 or type(values[1]) is not int:
            return None
        sizes = ", ".join(map(text_of, call.args))
        spelling = f"Pass the shape as one tuple: `{text_of(call.func)}(({sizes}))`."
        return Habit("shape-mismatch", quote(call), spelling, call)
    if not isinstance(method := call.func, ast.Attribute):
        return None
    owner = scope.value_of(method.value)
    if not (owner is UNKNOWN or isinstance(owner, jax.Array)):
        return None
    match method.attr, values:
        case "size", _:
            form = "size(i)" if values else "size()"
        case "view", [first, *_] if are_sizes or type(first) is tuple:
            form = "view(...)"
        case "transpose", [int(), int()] if getattr(owner, "ndim", 3) > 2 or min(values) < 0:
            form = "transpose(i, j)"
        case "flatten", [int()]:
            form = "flatten(i)"
        case _:
            return None
    return _habit("shape-mismatch", _OF_NAMESAKES[form], method, call)


def _others_on_line(failure: Failure, failed: Habit) -> str:
    """The keywords that would fail next."""
    whole = getattr(failure.statement, "value", None) or failure.expression
    calls = (node for node in ast.walk(whole or failed.node) if isinstance(node, ast.Call))
    names = {
        each.arg: None
        for call in calls
        if failure.scope.api_name(call) and failure.scope.library_of(call) in ("jax", "")
        for each in call.keywords
        if each.arg in _KEYWORDS
        and f"`{each.arg}=`" != failed.written
        and getattr(call, "func", None) is not failed.node
    }
    return "".join(f" Also, `{name}=` is `{_KEYWORDS[name]}=` in JAX." for name in names if name)

"""Writes a failing call as a program. `debug` runs the same text that `--script` saves."""

from __future__ import annotations

import textwrap
from pathlib import Path

import numpy as np

from jaxcrimes.course import Kata, Static
from jaxcrimes.grading import FailingCall
from jaxcrimes.grading._trees import Tree, named, unflatten, unpack_leaves
from jaxcrimes.grading.judge._wording import table
from jaxcrimes.render import printable

_OPENING = '''\
import sys
import types
from pathlib import Path

import jax
import jax.numpy as jnp
from numpy import inf, nan  # noqa: F401

from jaxcrimes.debugging import stepping
{imports}
path = Path({file!r})
sys.path.append(str(path.parent))
answer = sys.modules["answer"] = types.ModuleType("answer")
answer.__file__ = str(path)
try:
    {load}
except (Exception, SystemExit) as error:
    # An experiment at the end of the file need not keep us from the function.
    if not hasattr(answer, {name!r}):
        raise
    print(f"Your file stopped early, with {{type(error).__name__}}.")
function = answer.{name}


def arguments():
    """New arrays for each call, since a function may change or donate them."""
    return (
{arguments}
    )

'''
_ASSERTING = """
def function(*args, asserting=with_runtime_assertions(function)):
    result, assertions = asserting(*args)
    return result, {f"failed: {each.message}": ~jnp.all(each.predicate) for each in assertions}

"""
_STATIC = """
@jax.tree_util.register_static
class Static(int):
    '''A number that no transformation traces.'''
"""
_NAMED = """
def named(name, /, **fields):
    '''A NamedTuple, of your own class if your file has it.'''
    return (getattr(answer, name, None) or collections.namedtuple(name, fields))(**fields)
"""
_EAGER = """
stepping.call_step_by_step(function, arguments)
"""
_FIXES = """
stepping.call_step_by_step(lambda *args: run_with_fixes(function, *args), arguments)
"""
_COMPARED = """
eager = stepping.call_step_by_step(function, arguments)

# The grader also runs it compiled.
with stepping.silence():
    jitted = jax.block_until_ready(jax.jit(function)(*arguments()))
pairs = zip(jax.tree.leaves(eager), jax.tree.leaves(jitted))
if not all(jnp.allclose(a, b, {rtol}, {atol}, equal_nan=True) for a, b in pairs):
    print("Under jax.jit the result is different:", jitted)
"""
_TRANSFORMED = """
print("\\nNow under jax.{under}, where it fails:")
try:
    # Take this `with` out to stop at a breakpoint in this call too.
    with stepping.without_breakpoints():
{call}
except Exception as error:
    print(f"It raised {{type(error).__name__}}:", str(error).partition("\\n")[0])
"""
_CALLS = {
    "jit": 'print("result:", jax.jit(function)(*arguments()))',
    "vmap": """\
batch = jax.tree.map(lambda x: jnp.stack([x, x]), arguments())
print("results for a batch of two:", jax.jit(jax.vmap(function))(*batch))""",
    "grad": """\
def total(args):
    results = map(jnp.asarray, jax.tree.leaves(function(*args)))
    return sum(x.sum() for x in results if jnp.issubdtype(x.dtype, jnp.floating))

for name, gradient in zip({parameters!r}, jax.grad(total, allow_int=True)(arguments())):
    if any(x.dtype != jax.dtypes.float0 for x in jax.tree.leaves(gradient)):
        print(f"gradient for {{name}}:", gradient)""",
}


def debug_script(kata: Kata, call: FailingCall, about: str) -> str:
    """`about` becomes the comment at its top."""
    key = call.verdict.failed_check.key if call.verdict.failed_check and not call.is_hidden else ""
    key = "grad" if key == "custom_gradient" else key
    imports, calls = [], _EAGER
    if key in ("values", "invariants"):
        calls = _COMPARED.format(rtol=kata.rules.rtol, atol=kata.rules.atol)
    if key == "fixes":
        imports, calls = ["from jaxcrimes.assertion import run_with_fixes"], _FIXES
    elif kata.rules.assertions:
        imports = ["from jaxcrimes.assertion import with_runtime_assertions"]
        calls = _ASSERTING + calls
    if key in _CALLS:
        second = textwrap.indent(_CALLS[key].format(parameters=call.parameters), " " * 8)
        calls += _TRANSFORMED.format(under=key, call=second)
    load = 'exec(compile(path.read_bytes(), path, "exec"), vars(answer))'
    if not _is_plain_python(call.verdict.file):
        imports.append("from jaxcrimes.cli._own_function import compiled")
        load = f"exec(compiled(path, {kata.function!r}), vars(answer))"
    if call.devices > 1:
        imports.append(f'\njax.config.update("jax_num_cpu_devices", {call.devices})')
    if any(isinstance(value, Static) for _, value in _named(call)):
        imports.append(_STATIC)
    rows = [f"# {name}\n{_literal(value)}," for name, value in _named(call)]
    if any("named(" in row for row in rows):
        imports += ["import collections", _NAMED]
    opening = _OPENING.format(
        imports="".join(f"{line}\n" for line in imports),
        file=call.verdict.file,
        load=load,
        name=kata.function,
        arguments=textwrap.indent("\n".join(rows), " " * 8),
    )
    comment = "".join(f"# {line}".rstrip() + "\n" for line in printable(about).splitlines())
    return f"{comment}\n{opening}{calls}"


def argument_table(call: FailingCall) -> str:
    rows = (named(value, name) or {name: value} for name, value in _named(call))
    return table(row for leaves in rows for row in leaves.items())


def _named(call: FailingCall) -> list[tuple[str, Tree]]:
    values = unflatten(call.arguments.skeleton, unpack_leaves(call.arguments))
    return list(zip(call.parameters, values, strict=True))


def _is_plain_python(file: str) -> bool:
    """A notebook is not, and nor is a file in an encoding that only jaxcrimes can read."""
    path = Path(file)
    try:
        compile(path.read_bytes(), file, "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return False
    return path.suffix == ".py"


def _literal(value: Tree) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {_literal(item)}" for key, item in value.items()) + "}"
    if fields := getattr(value, "_fields", None):
        items = ", ".join(map("{}={}".format, fields, map(_literal, value)))
        return f"named({type(value).__name__!r}, {items})"
    if isinstance(value, tuple):
        return "(" + "".join(f"{_literal(item)}, " for item in value).strip() + ")"
    if isinstance(value, list):
        return "[" + ", ".join(map(_literal, value)) + "]"
    if value is None:
        return "None"
    if isinstance(value, Static):
        return f"Static({value})"
    if value.size == 0:
        return f"jnp.zeros({value.shape}, {value.dtype.name!r})"
    # `str` gives the fewest digits that stand for exactly the same number.
    numbers = np.array2string(
        value, 88, separator=", ", threshold=value.size, formatter={"all": str}, prefix=" " * 10
    )
    return f"jnp.array({numbers}, {value.dtype.name!r})"

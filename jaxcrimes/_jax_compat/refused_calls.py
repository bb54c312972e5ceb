"""What a refused loop, conditional, `vmap`, `grad` or `tree.map` was given, from JAX's frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from types import FrameType
from typing import Any, NamedTuple

import jax
from jax import lax
from jax.extend.core import ClosedJaxpr
from jax.tree_util import PyTreeDef

from jaxcrimes._jax_compat import hooks
from jaxcrimes._jax_compat.capabilities import capability, require
from jaxcrimes._jax_compat.tracebacks import is_jax_file, trace_on_vector, unfiltered_entries
from jaxcrimes.source import peek_locals

# The functions of JAX's that compare two pytrees, and the variables that hold those.
_COMPARISONS = {
    "_check_carry_type": ("in_carry", "out_carry"),
    "_check_branch_outputs": ("out_avals1", "out_avals2"),
    "tree_map": ("tree", "r2"),
}


@dataclass
class RefusedCall:
    """What could be read; each part is empty where it could not, or does not apply.

    Attributes:
        functions: A loop's body, the branches, or the function being differentiated.
        jaxprs: What JAX traced of the body or of each branch.
        initial: A loop's first carry.
        mapped: The leaves that `vmap` or `scan` was asked to map over.
        result: What the function being differentiated returned.
        primitive: The name of the primitive whose bind failed.
    """

    functions: list[Callable] = field(default_factory=list)
    jaxprs: list[ClosedJaxpr] = field(default_factory=list)
    initial: Any = None
    mapped: list[Any] = field(default_factory=list)
    result: Any = None
    primitive: str | None = None


def refused_call(frames: list[FrameType]) -> RefusedCall:
    """Read JAX's frames, after those of any other library, below the call that failed."""
    frames = list(takewhile(lambda f: is_jax_file(f.f_code.co_filename), frames[::-1]))[::-1]
    return _read(frames) if frames and REFUSED_CALLS.available else RefusedCall()


def is_reflected_operator(frame: FrameType) -> bool:
    """Whether an operator's method looks like that of its right operand. It is only a hint."""
    is_named_so = frame.f_code.co_name.removeprefix("_operator").lstrip("_").startswith("r")
    return is_named_so or bool(peek_locals(frame).get("swap"))


def read_trees(frame: FrameType, *names: str) -> list[Any]:
    """Variables of one of JAX's frames, with those that it has flattened put back together."""
    found = peek_locals(frame)
    values: list[Any] = [found.get(name) for name in names]
    return [
        value.unflatten() if name.endswith("_flat") and hasattr(value, "unflatten") else value
        for name, value in zip(names, values, strict=True)
    ]


def _read(frames: list[FrameType]) -> RefusedCall:
    held = {frame.f_code.co_name: frame for frame in frames}

    def read(function: str, *names: str) -> list[Any]:
        return read_trees(held[function], *names) if function in held else [None] * len(names)

    call = RefusedCall(primitive=getattr(read("bind", "self")[0], "name", None))
    call.mapped = jax.tree.leaves(read("vmap_f", "args", "kwargs") + read("scan", "xs_flat"))
    if "cond" in held:
        functions = read("cond", "true_fun", "false_fun")
        jaxprs = read("cond", "true_jaxpr", "false_jaxpr")
    elif "switch" in held:
        (functions,), (jaxprs,) = read("switch", "branches"), read("_switch_internal", "jaxprs")
    elif "scan" in held:
        *functions, call.initial = read("scan", "f", "init_flat")
        jaxprs = read("scan", "jaxpr")
    elif "while_loop" in held:
        *functions, call.initial = read("while_loop", "body_fun", "init_val_flat")
        jaxprs = read("while_loop", "body_jaxpr")
    else:
        *functions, call.result = read("value_and_grad_f", "fun", "ans")
        jaxprs = []
    if "fori_loop" in held:
        functions = read("fori_loop", "body_fun")
    call.functions = [function for function in functions or () if function is not None]
    call.jaxprs = [jaxpr for jaxpr in jaxprs or () if jaxpr is not None]
    return call


class Compared(NamedTuple):
    """The carry that went in and the one that came out; two branches' results; or the first tree
    of a `tree.map` and a later one, which are then in `trees` too."""

    first: PyTreeDef
    second: PyTreeDef
    trees: tuple[Any, ...] = ()


def compared_trees(frames: Sequence[FrameType]) -> Compared | None:
    """The structures that a loop, a conditional or a `tree.map` found to differ."""
    return _read_compared(frames) if frames and COMPARED_TREES.available else None


def _read_compared(frames: Sequence[FrameType]) -> Compared | None:
    for frame in reversed(frames):
        names = _COMPARISONS.get(frame.f_code.co_name, ())
        found = peek_locals(frame) if names else {}
        if names and all(name in found for name in names):
            one, other = (found[name] for name in names)
            if frame.f_code.co_name == "tree_map":
                return Compared(found["treedef"], jax.tree.structure(other), (one, other))
            return Compared(one.tree, other.tree)
    return None


def _frames_of_refusal(call: Callable[[], object]) -> list[FrameType]:
    """For a probe. JAX filters an error only at its outermost call, which is the probe's trace."""
    try:
        call()
    except (TypeError, ValueError) as error:
        return [entry.tb_frame for entry in unfiltered_entries(error)]
    return []


@capability("compared-trees", "Two pytrees that differ are not shown side by side.")
def COMPARED_TREES() -> bool:
    def program(x: jax.Array) -> None:
        for call in (
            lambda: lax.scan(lambda carry, _: ([*carry], None), (x,), x),  # type: ignore[arg-type, return-value]
            lambda: lax.cond(True, lambda: (x,), lambda: [x]),
            lambda: jax.tree.map(lax.add, (x,), [x]),
        ):
            found = _read_compared(_frames_of_refusal(call))
            kinds = [tree.node_data()[0] for tree in found[:2]] if found else []
            require(kinds == [tuple, list], "holds the pytrees that differ in its frames")

    with hooks.muted():
        trace_on_vector(program)
    return True


@capability(
    "refused-calls",
    "When a loop, a branch, `vmap` or `grad` refuses a shape, the shape tracker does not follow "
    "that value into the function.",
)
def REFUSED_CALLS() -> bool:
    def refusal(call: Callable[[], object]) -> RefusedCall:
        return _read(_frames_of_refusal(call))

    def shrink(x: jax.Array, *rest: object) -> tuple[jax.Array, None]:
        return lax.slice(x, (0,), (1,)), None

    def same(x: jax.Array) -> tuple[jax.Array, None]:
        return x, None

    def program(x: jax.Array) -> None:
        loop = refusal(lambda: lax.scan(shrink, x, x))
        is_read = loop.functions == [shrink] and loop.initial is x and len(loop.jaxprs) == 1
        require(is_read, "holds a refused loop's body and carry in its frames")
        choice = refusal(lambda: lax.cond(True, same, shrink, x))
        is_read = choice.functions == [same, shrink] and len(choice.jaxprs) == 2
        require(is_read, "holds refused branches in its frames")
        mapped = refusal(lambda: jax.vmap(same, in_axes=1)(x)).mapped
        require(len(mapped) == 1 and mapped[0] is x, "holds what `vmap` refused in its frames")
        result = refusal(lambda: jax.grad(same, has_aux=True)(x)).result
        require(result.shape == x.shape, "holds what `grad` refused in its frames")

    with hooks.muted():
        trace_on_vector(program)
    return True

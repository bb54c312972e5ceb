"""Find one change that makes the shapes fit. Nothing is suggested before it is tried on them."""

from __future__ import annotations

import ast
import itertools
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from jaxcrimes.shape_tracker._clash import Clash, broadcasts
from jaxcrimes.shape_tracker._provenance import Lineage, Link, keeps_shape
from jaxcrimes.shape_tracker._site import Argument, Site
from jaxcrimes.shape_tracker._steps import Shape

_REDUCTIONS = {"mean", "var", "std", "median", "norm", "logsumexp", "argmax", "argmin", "average"}
_REDUCTIONS |= {f"reduce_{name}" for name in ("sum", "prod", "max", "min", "or", "and")}
# Steps whose result has the broadcast shape of their inputs, whatever those are.
_ELEMENTWISE = {"add", "sub", "mul", "div", "pow", "integer_pow", "neg", "abs", "max", "min", "exp"}
_ELEMENTWISE |= {
    "log",
    "log1p",
    "sqrt",
    "rsqrt",
    "square",
    "sin",
    "cos",
    "tanh",
    "logistic",
    "relu",
}
_ELEMENTWISE |= {"gelu", "silu", "clip", "select_n", "convert_element_type", "stop_gradient"}
_ELEMENTWISE |= {"eq", "ne", "lt", "le", "gt", "ge", "softplus", "softmax"}
# One row of a weight matrix often fits too, but it is no example in a batch.
_WEIGHTS = re.compile(r"(w|weights?|kernel|params?|matrix)(\d|_|$)", re.IGNORECASE)


def suggest(
    clash: Clash, lineages: list[Lineage], site: Site, in_library: bool
) -> tuple[str | None, tuple[Lineage, Link] | None]:
    """The change, and the earlier step that it is to be made in, if it is not the failed one."""
    if clash.suggestion or clash.fits is None:
        return clash.suggestion, None
    suspects = [argument for argument, _ in clash.suspects]
    accepts = clash.fits

    def fits_as(changed: Argument) -> Callable[[Shape], bool]:
        return lambda shape: accepts(*(shape if a is changed else a.shape for a in suspects))

    upstream = [
        (link[0].number, text, lineage, link)
        for argument, lineage in zip(suspects, lineages, strict=True)
        for text, link in itertools.islice(_upstream(argument, lineage, fits_as(argument), site), 1)
    ]
    if upstream:
        _, text, lineage, link = max(upstream, key=lambda found: found[0])
        return text, (lineage, link)
    own = [
        argument for argument in reversed(suspects) if not in_library or argument in site.arguments
    ]
    changes = [_one_hot, _layer_vmap] if in_library else []
    changes += [_new_axis, _squeeze, _transpose]
    direct = (change(a, fits_as(a), site) for change, a in itertools.product(changes, own))
    mapped = (_function_vmap(a, fits_as(a), site) for a in own if not in_library)
    found = [next(filter(None, options), None) for options in (direct, mapped)]
    return " Or: ".join(filter(None, found)) or None, None


def _upstream(
    argument: Argument, lineage: Lineage, fits: Callable[[Shape], bool], site: Site
) -> Iterator[tuple[str, Link]]:
    """Changes to the last step that changed the shape, if only elementwise steps follow it."""
    partners: list[Shape] = []
    for link in lineage.path:
        step, value = link
        if value.shape != argument.shape:
            return
        if value.twin is not None:
            continue
        if keeps_shape(link):
            if step.primitive not in _ELEMENTWISE:
                return
            shapes = [parent.shape for parent in step.inputs]
            if value.shape in shapes:
                shapes.remove(value.shape)
            partners += shapes
            continue
        span = step.span
        line = f"line {span.line}"
        line += "" if span.file == site.span.file else f" of {Path(span.file).name}"
        for change, shape in _alternatives(link):
            unchanged_after = all(_absorbs(shape, partner) for partner in partners)
            if unchanged_after and fits(shape):
                yield f"{change} on {line}: {argument} then has shape {shape}, which fits.", link
        return


def _absorbs(shape: Shape, other: Shape) -> bool:
    sizes = zip(shape[::-1], other[::-1], strict=False)
    return len(other) <= len(shape) and broadcasts(shape, other) and all(b <= a for a, b in sizes)


def _alternatives(link: Link) -> Iterator[tuple[str, Shape]]:
    """Small changes to one step, each with the shape that it would give."""
    step, value = link
    if len(step.inputs) != 1:
        return
    before, after = step.inputs[0].shape, value.shape
    if step.primitive == "transpose":
        yield "Drop the transpose", before
        if len(before) > 2:
            yield "Swap only the last two axes, with `.mT`,", (*before[:-2], before[-1], before[-2])
    if step.primitive not in _REDUCTIONS:
        return
    axes = range(len(before))
    dropped = [before[:axis] + before[axis + 1 :] for axis in axes]
    kept = [(*before[:axis], 1, *before[axis + 1 :]) for axis in axes]
    if len(after) < len(before):
        choices = itertools.combinations(axes, len(after))
        survivors = [c for c in choices if tuple(before[axis] for axis in c) == after]
        survivors = [c for c in survivors if _agrees_with_source(link, c, len(before))]
        if len(survivors) == 1:
            yield "Add `keepdims=True`", tuple(before[i] if i in survivors[0] else 1 for i in axes)
    for results in (dropped, kept):
        if after in results:
            yield from ((f"Reduce over `axis={axis}`", shape) for axis, shape in enumerate(results))


def _agrees_with_source(link: Link, survivors: tuple[int, ...], rank: int) -> bool:
    """Equal sizes leave open which axes were reduced; a literal `axis=` settles it."""
    for keyword in getattr(link[0].node, "keywords", ()):
        if keyword.arg == "axis":
            try:
                axes = ast.literal_eval(keyword.value)
            except ValueError:
                return True
            axes = axes if isinstance(axes, tuple | list) else [axes]
            return None in axes or not {axis % rank for axis in axes} & set(survivors)
    return True


def _atom(argument: Argument) -> str:
    """The operand's expression, in brackets if a suffix would bind to a part of it."""
    try:
        node = ast.parse(argument.name, mode="eval").body
    except SyntaxError:
        return f"({argument.name})"
    is_atom = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call)
    return argument.name if is_atom else f"({argument.name})"


def _transpose(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    shape = argument.shape
    if len(shape) < 2 or not argument.name or not fits(new := (*shape[:-2], shape[-1], shape[-2])):
        return None
    code = f"{_atom(argument)}.{'T' if len(shape) == 2 else 'mT'}".removesuffix(".T.T")
    return f"Transpose {argument}: `{code}` has shape {new}, which fits."


def _new_axis(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    shape = argument.shape
    if not shape or not argument.name or site.function in ("matmul", "dot", "einsum"):
        return None
    options = [(f"[{':, ' * len(shape)}None]", (*shape, 1)), ("[None]", (1, *shape))]
    options += [(f"[{':, ' * len(shape)}None, None]", (*shape, 1, 1))]
    options += [("[:, None]", (shape[0], 1, *shape[1:]))] if len(shape) > 1 else []
    for index, new in options:
        if fits(new) and max((len(a.shape) for a in site.arguments), default=0) >= len(new):
            return f"Add an axis: `{_atom(argument)}{index}` has shape {new}, which fits."
    return None


def _squeeze(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    shape = argument.shape
    for axis in range(len(shape)):
        if argument.name and shape[axis] == 1 and fits(new := shape[:axis] + shape[axis + 1 :]):
            return f"Drop an axis: `{_atom(argument)}.squeeze({axis})` has shape {new}, which fits."
    return None


def _function_vmap(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    """A function written for one example, and given a batch."""
    code = site.frame.f_code
    is_parameter = argument.name in code.co_varnames[: code.co_argcount]
    if not is_parameter or _WEIGHTS.match(argument.name) or not code.co_name.isidentifier():
        return None
    if len(argument.shape) < 2 or not fits(argument.shape[1:]):
        return None
    return (
        f"If {argument} is a batch, call `{code.co_name}` through `jax.vmap`: one example has "
        f"shape {argument.shape[1:]}, which fits."
    )


def _layer_vmap(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    if len(argument.shape) < 2 or len(site.arguments) != 1 or not fits(argument.shape[1:]):
        return None
    callee = ast.unparse(site.node.func) if isinstance(site.node, ast.Call) else "..."
    return (
        f"One example of {argument}, with shape {argument.shape[1:]}, fits. "
        f"Map over the batch: `jax.vmap({callee})({argument.name})`."
    )


def _one_hot(argument: Argument, fits: Callable[[Shape], bool], site: Site) -> str | None:
    scores = site.arguments[0]
    is_integer = getattr(argument.dtype, "kind", "") in ("i", "u")
    if is_integer and scores.shape and argument.shape == scores.shape[:-1] and fits(scores.shape):
        encoded = f"jax.nn.one_hot({argument.name}, {scores.shape[-1]})"
        return (
            f"If {argument} holds class numbers, `{encoded}` has shape {scores.shape}, which fits."
        )
    return None

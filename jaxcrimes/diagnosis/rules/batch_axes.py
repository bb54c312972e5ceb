"""Crime 19: `in_axes`, `out_axes` or `axis_name` do not fit the function that is mapped."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.messages import axes, shapes, structures
from jaxcrimes.diagnosis.call_wording import (
    as_code,
    blame,
    counted,
    display_of,
    kind_of,
    listing,
    pointer,
    table,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.diagnosis.structure_wording import Comparison
from jaxcrimes.evidence.code.arguments import (
    Argument,
    Leaf,
    UserCall,
    is_known,
)
from jaxcrimes.evidence.code.wrappers import Wrapper
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.named_axes import axis_names, unbound_axis
from jaxcrimes.evidence.errors.operands import leaves_on_line
from jaxcrimes.source import UNKNOWN, Span, package_of

_MAPS = ("vmap", "pmap")


def _maps(failure: Failure) -> list[tuple[UserCall, Wrapper]]:
    """The call that failed, with each `vmap` or `pmap` around its function, outermost first."""
    call = failure.user_call
    return [(call, each) for each in call.callee.wrappers if each.name in _MAPS] if call else []


def _positional(call: UserCall) -> list[Argument]:
    return [each for each in call.arguments if each.position is not None]


def _written(wrapper: Wrapper | None, option: str) -> Span | None:
    if wrapper is None:
        return None
    return wrapper.options[option].span if option in wrapper.options else wrapper.span


def _entries(wrapper: Wrapper, call: UserCall) -> list[Any]:
    """The entry of `in_axes` for each positional argument."""
    given = wrapper.option("in_axes", 0)
    return list(given) if type(given) in (tuple, list) else [given] * len(_positional(call))


def _structure(axes_given: object) -> Any:
    return jax.tree.structure(axes_given, is_leaf=lambda entry: entry is None)


def _brief(value: object) -> str:
    if isinstance(value, jax.Array | np.ndarray):
        return f"shape {tuple(value.shape)}"
    return "" if value is UNKNOWN else kind_of(value).replace("`", "")


@message_rule(
    "in-axes-count", axes.COUNT, axes.KEYWORDS, structures.TREES, evidence=Evidence.VALUES
)
def in_axes_count(failure: Failure) -> Mistake | None:
    """Flax, Equinox and `pmap` report it as two pytrees that differ."""
    for call, wrapper in _maps(failure):
        entries, given = _entries(wrapper, call), _positional(call)
        keywords = [each.parameter for each in call.arguments if each.position is None]
        if len(entries) == len(given) and not failure.says(axes.KEYWORDS):
            continue
        rows = [
            (
                argument.name if argument else "(no argument)",
                _brief(argument.value) if argument else "",
                entry or "(no entry)",
                "<- differs" * (not (argument and entry)),
            )
            for argument, entry in itertools.zip_longest(given, map(_entry_text, entries))
        ]
        comparison = table([("argument", "", "in_axes"), *rows])
        message = (
            f"`in_axes` has {len(entries)} {'entry' if len(entries) == 1 else 'entries'}, but "
            f"`{call.name}` is called with {counted(len(given), 'positional argument')}."
        )
        span = _written(wrapper, "in_axes")
        if keywords and len(entries) >= len(given):
            message = f"{message} " * (len(entries) > len(given))
            message += f"`in_axes` does not reach a keyword argument, such as `{keywords[0]}`."
            fix = f"Pass {listing(keywords)} by position."
            return blame(failure, None, message, fix, [pointer(span, "`in_axes` is given here")])
        if len(entries) < len(given):
            missing = listing(each.name for each in given[len(entries) :])
            fix = f"Add an entry for {missing}: the batch axis, or None if all examples share it."
        elif (
            len(given) == 1 and type(only := given[0].value) is tuple and len(only) == len(entries)
        ):
            nested = _entry_text((tuple(entries),))
            fix = f"To reach inside `{given[0].name}`, write `in_axes={nested}`."
        elif call.callee.bound and not wrapper.is_decorator:
            fix = "Give no entry for the object of a method, or for what a partial has filled in."
        else:
            fix = "Give one entry for each argument that is passed, and none for a default."
        return blame(failure, span, message, fix, comparison=comparison)
    message = "`in_axes` must have one entry for each positional argument, and here it has not."
    fix = "Pass every argument by position, and give each an axis or None."
    return blame(failure, None, message, fix) if failure.says(axes.COUNT, axes.KEYWORDS) else None


def _entry_text(entry: object) -> str:
    return as_code(entry)[:30] if is_known(entry) else "..."


@record_rule("invalid-axes", axes.INVALID)
def invalid_axes(failure: Failure, said: axes.Name) -> Mistake:
    option = said.name
    wrapper, callee = failure.refused_wrapper or (None, None)
    given = wrapper.option(option) if wrapper else None
    message = f"`{option}` may hold only axis numbers and None."
    fix = "Give the number of the batch axis, or None where there is none."
    if callee and type(given) is dict and option == "in_axes":
        message = "`in_axes` is a dict, but it must have one entry for each positional argument."
        names = callee.parameters[callee.bound :]
        by_name = given.keys() <= set(names)
        entries = tuple(map(given.get, names)) if by_name else (given,)
        rest = "" if by_name or len(names) == 1 else ", and an entry for each other argument"
        fix = f"Write `in_axes={as_code(entries)}`{rest}."
    return blame(failure, _written(wrapper, option), message, fix)


@message_rule("in-axes-structure", axes.IN_STRUCTURE, structures.TREES, evidence=Evidence.VALUES)
def in_axes_structure(failure: Failure) -> Mistake | None:
    fix = "Give one axis, or None, for the whole argument; or mirror its structure exactly."
    for call, wrapper in (maps := _maps(failure)):
        if len(given := _positional(call)) != len(entries := _entries(wrapper, call)):
            return None
        for argument, entry in zip(given, entries, strict=True):
            if argument.value is UNKNOWN or entry is UNKNOWN:
                continue
            both = Comparison.of(_structure(entry), jax.tree.structure(argument.value), True)
            if both.difference:
                first, second = "its entry in `in_axes`", f"`{argument.name}`"
                message = f"The axes for {second} do not fit it. "
                message += both.sentence(first, second, "an axis")
                rows = both.rows("in_axes", argument.name, leaf="an axis")
                span = _written(wrapper, "in_axes")
                return blame(failure, span, message, fix, argument.whole.origins(), rows)
    message = "An entry of `in_axes` has another structure than its argument."
    span = _written(maps[0][1], "in_axes") if maps else None
    return blame(failure, span, message, fix) if failure.says(axes.IN_STRUCTURE) else None


@message_rule("no-batch-axis", axes.NO_SUCH_AXIS)
def no_batch_axis(failure: Failure) -> Mistake | None:
    if not (maps := _maps(failure)):
        return None  # The `vmap` is a library's, and the user gave it a wrong shape.
    tracked = failure.shapes.origins if failure.shapes else ()
    taken: dict[tuple[str, str], int] = {}
    for call, wrapper in maps:
        mapped = list(_mapped_leaves(wrapper, call))
        ranks = [np.ndim(f.value) - taken.get((f.argument.parameter, f.name), 0) for f, _ in mapped]
        short = [(f, a, r) for (f, a), r in zip(mapped, ranks, strict=True) if not -r <= a < r]
        if short:
            leaf, axis, rank = short[0]
            left = f", of which the outer `vmap` leaves {rank} axes" * (rank < np.ndim(leaf.value))
            mapper, tree = f"`{wrapper.name}`", leaf.argument
            if 1 < len(tree.leaves) == sum(f.argument is tree for f, _ in mapped):
                mapper += f" takes all of `{tree.name}` to differ from example to example. So it"
            message = (
                f"{mapper} maps over axis {axis} of `{leaf.name}`, but that is "
                f"{kind_of(leaf.value)}{left}."
            )
            fix, is_the_wrappers = _axis_advice(wrapper, call, [each[0] for each in short], mapped)
            span = _written(wrapper, "in_axes")
            origins = [*leaf.origins(), *tracked, pointer(span, "the axes are chosen here")]
            return blame(failure, span if is_the_wrappers else None, message, fix, origins)
        for leaf, _ in mapped:
            key = leaf.argument.parameter, leaf.name
            taken[key] = taken.get(key, 0) + 1
    message = "An argument lacks the axis that `vmap` is to map over."
    fix = "Give None in `in_axes` for an argument that all examples share."
    return blame(failure, _written(maps[0][1], "in_axes"), message, fix, tracked)


@message_rule("shared-tree-mapped", shapes.MAPPED_SIZES)
def shared_tree_mapped(failure: Failure) -> Mistake | None:
    """Arrays that share no size among themselves, such as parameters, are not a batch."""
    if len(maps := _maps(failure)) != 1:
        return None
    call, wrapper = maps[0]
    mapped = [
        (f, axis) for f, axis in _mapped_leaves(wrapper, call) if np.ndim(f.value) > axis >= 0
    ]
    sizes: dict[int | None, set[int]] = {}
    for leaf, axis in mapped:
        sizes.setdefault(leaf.argument.position, set()).add(np.shape(leaf.value)[axis])
    batch = {size for each in sizes.values() if len(each) == 1 for size in each}
    mixed = [f for f, _ in mapped if len(own := sizes[f.argument.position]) > 1 and not own & batch]
    if len(batch) != 1 or not mixed:
        return None
    argument = mixed[0].argument
    message = (
        f"`{wrapper.name}` maps over every array in `{argument.name}`, but they have the sizes "
        f"{sorted(sizes[argument.position])} there, and the batch has {batch.pop()}."
    )
    fix, is_the_wrappers = _axis_advice(wrapper, call, mixed, mapped)
    return blame(failure, _written(wrapper, "in_axes") if is_the_wrappers else None, message, fix)


def _mapped_leaves(wrapper: Wrapper, call: UserCall) -> Iterator[tuple[Leaf, int]]:
    entries = _entries(wrapper, call)
    kinds = (jax.Array, np.ndarray, np.generic) + (int, float) * (wrapper.library != "equinox")
    for argument in call.arguments:
        at = argument.position
        for leaf in argument.leaves if at is None or at < len(entries) else ():
            axis: Any = 0 if at is None else entries[at]
            for key in leaf.path:
                if type(axis) in (tuple, list, dict):
                    axis = axis[key]
            if isinstance(axis, int) and isinstance(leaf.value, kinds):
                yield leaf, axis


def _axis_advice(
    wrapper: Wrapper, call: UserCall, short: list[Leaf], mapped: list[tuple[Leaf, int]]
) -> tuple[str, bool]:
    """What to do, and whether that is a change to `in_axes`."""
    leaf, argument = short[0], short[0].argument
    if argument.position is None:
        fix = "A keyword argument is always mapped over axis 0. Bind it with `functools.partial`"
        fix += f" before `{wrapper.name}`, or pass it by position with None in `in_axes`."
        return fix, False
    if np.ndim(leaf.value) and next(axis for each, axis in mapped if each is leaf):
        return f"Axes count from 0. Give `{argument.name}` one that it has, or None.", True
    lacking = {each.argument.position for each in short}
    entries = [None if at in lacking else e for at, e in enumerate(_entries(wrapper, call))]
    if all(entry is None for entry in entries):
        if leaf.path and any(each not in short for each, _ in mapped):
            return f"Mirror `{argument.name}` in `in_axes`, with None for `{leaf.name}`.", True
        fix = f"No argument has a batch axis left. Pass a batch, or drop this `{wrapper.name}`."
        return fix, False
    fix = f"If all examples share `{argument.name}`, write `in_axes={_entry_text(tuple(entries))}`."
    if jax.dtypes.issubdtype(getattr(leaf.value, "dtype", int), jax.dtypes.prng_key):
        return f"For a key of its own in each example, pass `jax.random.split` of it. {fix}", False
    return fix, True


@message_rule("nothing-mapped", axes.NOTHING_MAPPED)
def nothing_mapped(failure: Failure) -> Mistake:
    unmapped = (each for call, each in _maps(failure) if not any(_mapped_leaves(each, call)))
    message = "No array is mapped over, so `vmap` cannot tell the size of the batch."
    fix = "Give the batched argument its axis in `in_axes`, or state the size with `axis_size`."
    return blame(failure, _written(next(unmapped, None), "in_axes"), message, fix)


@message_rule("out-axes", axes.BATCHED_OUTPUT, axes.OUT_STRUCTURE, axes.OUTPUT_AXIS)
def out_axes(failure: Failure) -> Mistake | None:
    maps = ((call, each) for call, each in _maps(failure) if "out_axes" in each.options)
    call, wrapper = next(maps, (None, None))
    given = wrapper.option("out_axes") if wrapper else UNKNOWN
    result = call.callee.result if call and wrapper else None
    span = _written(wrapper, "out_axes")
    returns = [pointer(result, "the result is returned here")]
    if batched := failure.read(axes.BATCHED_OUTPUT):
        keys, parts = batched.path.keys, display_of(result)
        part = parts[keys[0]] if parts and keys and isinstance(keys[0], int) else result
        name = f"`{part.text}`" if part else "a result"
        message = f"`out_axes` has None for {name}, but that depends on a mapped argument."
        fix = "Give it an axis, such as 0. To get one value for the batch, reduce it afterwards."
        return blame(failure, span, message, fix, returns)
    if failure.says(axes.OUT_STRUCTURE):
        message, parts = "`out_axes` has another structure than the result.", display_of(result)
        if parts and type(given) in (tuple, list) and len(parts) != len(given):
            message += f" It has {len(given)} entries, for {counted(len(parts), 'value')}."
        fix = "Give one axis for the whole result, or mirror its structure exactly."
        return blame(failure, span, message, fix, returns)
    bounds = failure.read(axes.OUTPUT_AXIS)
    if bounds and call and call.syntax and bounds.axis in jax.tree.leaves(given):
        message = (
            f"`out_axes` puts the batch at axis {bounds.axis}, but with the batch the result has "
            f"only {bounds.rank} {'axis' if bounds.rank == 1 else 'axes'}."
        )
        fix = "Give 0 to put the batch first, or -1 to put it last."
        return blame(failure, span, message, fix, returns)
    return None


@rule("unbound-axis", on=Failure, evidence=Evidence.VALUES)
def unbound_axis_name(failure: Failure) -> Mistake | None:
    if (axis := unbound_axis(failure)) is None or axis.over_devices:
        return None
    name, packages = as_code(axis.name), set(map(package_of, failure.inner_frames))
    message = f"No `vmap` or `shard_map` around this call binds the axis {name}."
    given = (leaf for leaf in leaves_on_line(failure) if type(leaf.value) is str)
    named = [leaf for leaf in given if leaf.value == axis.name]
    origins = [each for leaf in named for each in leaf.origins("the name is given here")]
    # Equinox's batch norm sees one example, and so cannot do without the axis.
    unmapped = "give the layer `axis_name=None`" if "flax" in packages else "drop the collective"
    otherwise = f"If this code sees the whole batch, {unmapped}." * ("equinox" not in packages)
    if not axis.maps:
        shared = ", in_axes=(0, None), out_axes=(0, None)" * ("equinox" in packages)
        mapped = f"the call over the batch, as in `jax.vmap(f{shared}, axis_name={name})`."
        fix = f"{otherwise} Otherwise, map {mapped}" if otherwise else f"Map {mapped}"
        return blame(failure, None, message, fix, origins)
    if nameless := next((each for each in axis.maps if axis_names(each) == ()), None):
        message = f"This `vmap` gives its axis no name, and code inside it asks for {name}."
        return blame(failure, nameless, message, f"Add `axis_name={name}`.", origins)
    own = " or ".join(as_code(n) for each in axis.maps for n in axis_names(each) or ())
    fix = f"Use the name of the `vmap` around it{': ' * bool(own)}{own}."
    return blame(failure, None, message, fix, [*origins, pointer(axis.maps[0], "it is named here")])

"""Crime 24: arrays on devices that do not agree, or a mesh that does not fit an array."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding

from jaxcrimes._jax_compat.messages import devices
from jaxcrimes.diagnosis.refusals import OF_SHARDINGS
from jaxcrimes.diagnosis.rule import Mistake, rule
from jaxcrimes.diagnosis.wording import failing_line, on_failing_line
from jaxcrimes.evidence.code.arguments import Leaf, UserCall
from jaxcrimes.evidence.code.expressions import Expression, frames_of
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.operands import leaves_on_line
from jaxcrimes.source import defined_as

_PLACERS = ("shard_map", "jit", "pjit", "pmap")
_SIMULATE = (
    'To simulate more on the CPU, call `jax.config.update("jax_num_cpu_devices", n)` before the '
    "first JAX operation."
)


def _arrays(failure: Failure, fits: Callable[[tuple[int, ...]], bool]) -> list[Leaf]:
    kinds = (jax.Array, np.ndarray, np.generic, int, float)
    found = (leaf for leaf in leaves_on_line(failure) if isinstance(leaf.value, kinds))
    return [leaf for leaf in found if fits(np.shape(leaf.value))]


def _setting(failure: Failure, *names: str) -> Expression | None:
    """An option of the `jit` or `shard_map` that refused, such as its `out_specs`."""
    for call in UserCall.all_of(failure):
        options = (w.options.get(n) for w in call.callee.wrappers for n in names)
        if found := next(filter(None, options), None):
            return found
        if call.name in _PLACERS and (given := next(filter(None, map(call.argument, names)), None)):
            return given.expression
    return None


def _at_setting(failure: Failure, setting: Expression | None, message: str, fix: str) -> Mistake:
    span = setting.span if setting else failure.span
    return Mistake(span, message, fix, failing_line(failure, span.line, "the call is refused here"))


def _place(array: jax.Array) -> str:
    ids = sorted(device.id for device in array.devices())
    where = f"device{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
    if not isinstance(sharding := array.sharding, NamedSharding):
        return where
    return f"{where}, as {sharding.spec} over {dict(sharding.mesh.shape)}"


def _committed(failure: Failure) -> list[Leaf]:
    leaves = leaves_on_line(failure)
    if any(isinstance(leaf.value, jax.core.Tracer) for leaf in leaves):  # As under `grad`.
        leaves = [*leaves, *(leaf for call in UserCall.all_of(failure) for leaf in call.leaves)]
    found = [leaf for leaf in leaves if isinstance(leaf.value, jax.Array)]
    return [
        leaf
        for leaf in found
        if not isinstance(leaf.value, jax.core.Tracer) and leaf.value.committed
    ]


def _table(leaves: list[Leaf], odd: Leaf | None) -> tuple[str, ...]:
    width = max((len(leaf.name) for leaf in leaves), default=0)
    return tuple(
        f"{leaf.name:{width}}  {_place(leaf.value)}{'  <-- differs' * (leaf is odd)}"
        for leaf in leaves
    )


@rule("pmap-axis", on=Failure, rank=0)
def pmap_axis(failure: Failure) -> Mistake | None:
    refusals = (devices.PMAP_SIZE, devices.INDIVISIBLE, devices.TOO_FEW_AXES)
    call = UserCall.of(failure) if any(map(failure.says, refusals)) else None
    if call is None or (pmap := call.wrapper("pmap")) is None:
        return None
    axes, static = pmap.option("in_axes", 0), pmap.option("static_broadcasted_argnums", ())
    mapped = [
        leaf
        for at, argument in enumerate(call.arguments)
        if (axes[at : at + 1] if isinstance(axes, tuple | list) else [axes]) in ([0], (0,))
        and at not in np.ravel(static)
        for leaf in argument.leaves
        if isinstance(leaf.value, jax.Array | np.ndarray | int | float)
    ]
    count = jax.local_device_count()
    message = f"`pmap` gives each device one entry of the first axis, and here that makes {count}."
    if (leaf := next((e for e in mapped if np.shape(e.value)[:1] != (count,)), None)) is None:
        return Mistake(failure.span, message, f"Give every mapped axis the size {count}.")
    shape, whole = np.shape(leaf.value), leaf.argument.name
    fix = f"If every device needs all of `{whole}`, give it `None` in `in_axes`."
    if count == 1 and shape:
        fix = f"To map over a batch on one device, use `jax.vmap`. {_SIMULATE}"
    elif shape and shape[0] % count == 0:
        fix = f"If it is a batch, reshape it to {(count, shape[0] // count, *shape[1:])}. {fix}"
    elif shape:
        fix = f"If it is a batch, pad it to a multiple of {count} and split off that axis. {fix}"
    return Mistake(failure.span, f"{message} `{leaf.name}` has shape {shape}.", fix, leaf.origins())


@rule("different-devices", on=Failure, rank=0)
def different_devices(failure: Failure) -> Mistake | None:
    if not failure.says(devices.DIFFERENT_DEVICES):
        return None
    by_place: dict[object, Leaf] = {}
    for leaf in _committed(failure):
        by_place.setdefault(getattr(leaf.value.sharding, "mesh", _place(leaf.value)), leaf)
    leaves = sorted(by_place.values(), key=lambda leaf: -len(leaf.value.devices()))
    origins = tuple(o for e in leaves[::-1] for o in e.origins(f"`{e.name}` is made here"))
    if len(leaves) < 2:
        lists = [f"[{found[1]}]" for found in devices.DEVICE_IDS.findall(failure.text)][:2]
        places = f"the devices {' and '.join(lists)}" if len(set(lists)) == 2 else "two meshes"
        known = "".join(f" `{leaf.name}` is on {_place(leaf.value)}." for leaf in leaves)
        if failure.says(devices.CONTEXT_MESH):
            known += " The second are those of the mesh that is set."
        return Mistake(
            failure.span,
            f"One computation runs on one set of devices, and this one is tied to {places}.{known}",
            "Put all that it uses, also what it closes over, on one mesh with `jax.device_put`.",
            origins,
        )
    most, odd = leaves[:2]
    target = f"{most.name}.sharding"
    if isinstance(most.value.sharding, NamedSharding):
        target = f"NamedSharding({target}.mesh, P())"
    return Mistake(
        failure.span,
        f"`{most.name}` and `{odd.name}` are committed to different places, and JAX moves "
        "neither by itself.",
        f"Bring them together first, as with `jax.device_put({odd.argument.name}, {target})`.",
        origins,
        comparison=_table(leaves, odd),
    )


@rule("indivisible-axis", on=Failure, rank=0)
def indivisible_axis(failure: Failure) -> Mistake | None:
    if said := devices.INDIVISIBLE.search(failure.text):
        axis, parts, sizes = said.groups()
    elif failure.says(devices.INDIVISIBLE_BLOCKS) and (
        said := devices.BLOCK_DETAILS.search(failure.text)
    ):
        sizes, axis, parts = said.groups()
    else:
        return None
    shape = tuple(map(int, (sizes or "").replace(",", " ").split()))
    leaf = next(iter(_arrays(failure, lambda each: each == shape)), None)
    size, count = shape[int(axis)], int(parts)
    setting = _setting(failure, "in_specs", "in_shardings")
    name = f"`{leaf.name}`" if leaf else "An array"
    if is_result := failure.says(devices.ABOUT_RESULT):
        name, leaf, setting = "A result", None, _setting(failure, "out_shardings")
    message = (
        f"{name} has shape {shape}, and its axis {axis} is to be split over {count} devices. "
        f"{size} is no multiple of {count}."
    )
    fewer = f", or cut it to {size - size % count}" * (size > count)
    fix = (
        f"Pad that axis to {size + -size % count} and mask the padding{fewer}. If every device "
        "may hold all of it, give it the spec `P()`."
    )
    if is_result:
        return _at_setting(failure, setting, message, fix)
    origins = leaf.origins() if leaf else ()
    if setting and setting.span.line != failure.span.line:
        origins += (setting.origin("the split is asked for here"),)
    return Mistake(failure.span, message, fix, origins)


@rule("spec-too-long", on=Failure, rank=0)
def spec_too_long(failure: Failure) -> Mistake | None:
    said = devices.TOO_FEW_AXES.search(failure.text)
    if failure.says(devices.SPEC_TOO_LONG):
        said = devices.SPEC_DETAILS.search(failure.text)
    if not said:
        return None
    wanted, rank = map(int, said.groups())
    fix = f"Give it a spec no longer than {rank}." if rank else "Give it the spec `P()`."
    if failure.says(devices.ABOUT_RESULT):
        name, setting = "A result", _setting(failure, "out_specs", "out_shardings")
        if failure.says(devices.SPEC_TOO_LONG) and not rank:
            fix = "Combine the devices' numbers with `lax.psum` or `lax.pmean`, and give it `P()`."
    else:
        leaf = next(iter(_arrays(failure, lambda shape: len(shape) == rank)), None)
        name = f"`{leaf.name}`" if leaf else "An array"
        setting = _setting(failure, "in_specs", "in_shardings")
        if leaf and len(leaf.argument.leaves) > 1:
            fix += f" One sharding covers all of `{leaf.argument.name}`, so pass a tree of them."
    message = f"{name} has rank {rank}, and its spec describes an array of rank {wanted} or more."
    return _at_setting(failure, setting, message, fix)


@rule("other-sharding", on=Failure, rank=0)
def other_sharding(failure: Failure) -> Mistake | None:
    if not failure.says(devices.OTHER_SHARDING):
        return None
    leaves = _committed(failure)[:6]
    origins = tuple(origin for leaf in leaves for origin in leaf.origins())
    asked = "what the function was compiled for"
    if setting := _setting(failure, "in_specs", "in_shardings"):
        asked, origins = f"`{setting.text}`", (*origins, setting.origin("this is what it asks for"))
    return Mistake(
        failure.span,
        f"An argument is not sharded like {asked}. The call checks that, and moves nothing.",
        "Move the argument to that sharding with `jax.device_put` before the call.",
        origins,
        comparison=_table(leaves, None),
    )


@rule("unknown-mesh-axis", on=Failure, rank=0)
def unknown_mesh_axis(failure: Failure) -> Mistake | None:
    if not (said := devices.UNKNOWN_AXIS.search(failure.text)):
        return None
    setting = _setting(failure, "mesh")
    values = [leaf.value for leaf in leaves_on_line(failure)] + [setting and setting.value]
    mesh = next((each for each in values if isinstance(each, Mesh)), None)
    axis = f'the axis "{said[1]}"' if said[1] else "an axis"
    names = " or ".join(f'"{name}"' for name in mesh.axis_names) if mesh else "`mesh.axis_names`"
    specs = "out_specs" if "out_specs" in failure.text else "in_specs"
    return _at_setting(
        failure,
        None if said[1] else _setting(failure, specs),
        f"A spec names {axis}, which the mesh does not have.",
        f"Use the mesh's own name: {names}.",
    )


@rule("collective-axis", on=Failure, rank=0)
def collective_axis(failure: Failure) -> Mistake | None:
    """Inside `shard_map`, JAX may answer a wrong name with a bare `AssertionError`."""
    call = UserCall.of(failure) if isinstance(failure.error, AssertionError | NameError) else None
    axis = call.argument("axis_name") if call and failure.library == "jax" else None
    if axis is None or type(axis.value) is not str:
        return None
    wrappers = (each for outer in UserCall.all_of(failure) for each in outer.callee.wrappers)
    around = next((each for each in wrappers if each.name in ("shard_map", "pmap")), None)
    if around is None:
        return None
    mesh = around.option("mesh")
    names = mesh.axis_names if isinstance(mesh, Mesh) else [around.option("axis_name")]
    if axis.value in names or (around.name == "shard_map" and not isinstance(mesh, Mesh)):
        return None
    message = f'The `{around.name}` around this has no axis "{axis.value}".'
    if names == [None]:
        return _at_setting(failure, around.expression, message, f'Add `axis_name="{axis.value}"`.')
    fix = "Use its own name: " + " or ".join(f'"{name}"' for name in names) + "."
    return Mistake(failure.span, message, fix, (around.expression.origin("the axes are set here"),))


@rule("too-few-devices", on=Failure, rank=0)
def too_few_devices(failure: Failure) -> Mistake | None:
    """Also `jax.devices()[1]`, and a list of devices that is reshaped by hand."""
    node = failure.call.func if failure.call else failure.node
    is_cut = isinstance(failure.error, IndexError) and isinstance(node, ast.Subscript)
    is_reshaped = isinstance(failure.error, ValueError) and failure.called == "reshape"
    if not failure.says(devices.MESH_SIZE):
        if not (is_cut or is_reshaped) or not isinstance(node, ast.Subscript | ast.Attribute):
            return None
        made = Expression(node.value, failure.span.file, frames_of(failure.error)).made()
        functions = (made.scope.value_of(part) for part in ast.walk(made.node))
        if not any(each is jax.devices or each is jax.local_devices for each in functions):
            return None
    count = jax.device_count()
    return on_failing_line(
        failure,
        f"JAX has {count} device{'s' * (count > 1)} here, and this line counts on another number.",
        f"Take the number from `jax.device_count()`. {_SIMULATE}",
    )


def _types_that_differ_in_sharding(failure: Failure) -> list[str]:
    """Those of two branches or of a carry, such as `float32[8@data]` and `float32[8]`."""
    if not failure.says(devices.SHARDED_TYPES):
        return []
    types = [found[1] for found in devices.SHARDED_TYPE.findall(failure.text)][:2]
    return types if len({re.sub(r"@(\w+|\(.*?\))", "", each) for each in types}) == 1 else []


@rule("ambiguous-sharding", on=Failure, rank=0)
def ambiguous_sharding(failure: Failure) -> Mistake | None:
    if failure.says(devices.SPLIT_LOOP_AXIS):
        message = "`vmap` needs its mapped axes split alike, and `scan` needs its first axis whole."
        fix = "Change the odd one with `jax.sharding.reshard`."
    elif types := _types_that_differ_in_sharding(failure):
        message = f"The two sides must have one type, and {' and '.join(types)} are split unlike."
        fix = "Give both one sharding, with `jax.sharding.reshard`."
    elif defined_as(failure.error) == ("jax", "ShardingTypeError"):
        message = "On explicit mesh axes, these operands do not settle how the result is split."
        fix = "Change an operand with `jax.sharding.reshard`."
        if "out_sharding" in failure.text:
            is_index = isinstance(failure.node, ast.Subscript)
            is_product = isinstance(failure.node, ast.BinOp)
            how = "`x.at[index].get`" if is_index else "`jnp.matmul`" if is_product else ""
            fix = f"Say how, with the `out_sharding=` of {how or 'the operation'}."
    else:
        return None
    leaves = [leaf for leaf in leaves_on_line(failure) if isinstance(leaf.value, jax.Array)][:4]
    return Mistake(
        failure.span,
        message,
        f"{fix} Or make the mesh with `AxisType.Auto` in `axis_types`, and the compiler chooses.",
        tuple(origin for leaf in leaves for origin in leaf.origins()),
        tuple(f"`{leaf.name}` has the type {jax.typeof(leaf.value)}" for leaf in leaves),
    )


@rule("refused-spec", on=Failure, rank=0)
def refused_spec(failure: Failure) -> Mistake | None:
    for message, options, what, fix in OF_SHARDINGS:
        if failure.says(message):
            named = [name for name in options if name in failure.text]
            return _at_setting(failure, _setting(failure, *named or options[:1]), what, fix)
    return None

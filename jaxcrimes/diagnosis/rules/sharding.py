"""Crime 24: arrays on devices that do not agree, or a mesh that does not fit an array."""

from __future__ import annotations

import ast
from collections.abc import Callable

import jax
import numpy as np
from jax.sharding import Mesh, NamedSharding

from jaxcrimes._jax_compat.messages import devices
from jaxcrimes.diagnosis.call_wording import (
    as_code,
    blame,
    counted,
    pointer,
    table,
    table_rule,
)
from jaxcrimes.diagnosis.rule import Evidence, Mistake, message_rule, record_rule, rule
from jaxcrimes.diagnosis.wording import on_failing_line
from jaxcrimes.evidence.code.arguments import Leaf, UserCall
from jaxcrimes.evidence.code.expressions import Expression
from jaxcrimes.evidence.code.functions import GRADIENTS, JACOBIANS
from jaxcrimes.evidence.errors.failure import Failure
from jaxcrimes.evidence.errors.named_axes import axis_names, unbound_axis
from jaxcrimes.evidence.errors.operands import leaves_on_line
from jaxcrimes.evidence.programs.device_sums import SummedGradient
from jaxcrimes.source import Origin, Span, defined_as, enclosing_nodes

_PLACERS = ("shard_map", "jit", "pjit", "pmap")
_BAD_SIZES = (devices.PMAP_SIZE, devices.INDIVISIBLE, devices.TOO_FEW_AXES)
_OF_OTHER_RULES = (
    *_BAD_SIZES,
    devices.DIFFERENT_DEVICES,
    devices.OTHER_SHARDING,
    devices.UNKNOWN_AXIS,
)
_SIMULATE = (
    'To simulate more on the CPU, call `jax.config.update("jax_num_cpu_devices", n)` before the '
    "first JAX operation."
)


def _array(failure: Failure, fits: Callable[[tuple[int, ...]], bool]) -> Leaf | None:
    """The first on the failing line whose shape fits."""
    kinds = (jax.Array, np.ndarray, np.generic, int, float)
    found = (leaf for leaf in leaves_on_line(failure) if isinstance(leaf.value, kinds))
    return next((leaf for leaf in found if fits(np.shape(leaf.value))), None)


def _setting(failure: Failure, *names: str) -> Expression | None:
    """An option of the `jit` or `shard_map` that refused, such as its `out_specs`."""
    for call in failure.user_calls:
        options = (w.options.get(n) for w in call.callee.wrappers for n in names)
        if found := next(filter(None, options), None):
            return found
        if call.name in _PLACERS and (given := next(filter(None, map(call.argument, names)), None)):
            return given.expression
    return None


def _place(array: jax.Array) -> str:
    ids = sorted(device.id for device in array.devices())
    where = f"device{'s' * (len(ids) > 1)} {', '.join(map(str, ids))}"
    if not isinstance(sharding := array.sharding, NamedSharding):
        return where
    return f"{where}, as {sharding.spec} over {dict(sharding.mesh.shape)}"


def _committed(failure: Failure) -> list[Leaf]:
    leaves = leaves_on_line(failure)
    if any(isinstance(leaf.value, jax.core.Tracer) for leaf in leaves):  # As under `grad`.
        leaves = [*leaves, *(leaf for call in failure.user_calls for leaf in call.leaves)]
    real = (leaf for leaf in leaves if not isinstance(leaf.value, jax.core.Tracer))
    return [leaf for leaf in real if isinstance(leaf.value, jax.Array) and leaf.value.committed]


def _table(leaves: list[Leaf], odd: Leaf | None = None) -> tuple[str, ...]:
    return table([(e.name, _place(e.value), "<-- differs" * (e is odd)) for e in leaves])


def _origins(leaves: list[Leaf]) -> list[Origin]:
    return [origin for leaf in leaves for origin in leaf.origins()]


@message_rule("pmap-axis", *_BAD_SIZES, evidence=Evidence.VALUES)
def pmap_axis(failure: Failure) -> Mistake | None:
    call = failure.user_call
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


@record_rule("different-devices", devices.DIFFERENT_DEVICES)
def different_devices(failure: Failure, said: devices.DeviceLists) -> Mistake:
    by_place: dict[object, Leaf] = {}
    for leaf in _committed(failure):
        by_place.setdefault(getattr(leaf.value.sharding, "mesh", _place(leaf.value)), leaf)
    leaves = sorted(by_place.values(), key=lambda leaf: -len(leaf.value.devices()))
    origins = _origins(leaves[::-1])
    if len(leaves) < 2:
        lists = f"the devices {list(said.first)} and {list(said.second)}"
        places = "two meshes" if said.first == said.second else lists
        message = f"One computation runs on one set of devices, and this one is tied to {places}."
        message += "".join(f" `{leaf.name}` is on {_place(leaf.value)}." for leaf in leaves)
        message += " The second are those of the mesh that is set." * said.has_context_mesh
        fix = "Put all that it uses, also what it closes over, on one mesh with `jax.device_put`."
        return blame(failure, None, message, fix, origins)
    most, odd = leaves[:2]
    target = f"{most.name}.sharding"
    if isinstance(most.value.sharding, NamedSharding):
        target = f"NamedSharding({target}.mesh, P())"
    both = f"`{most.name}` and `{odd.name}`"
    message = f"{both} are committed to different places, and JAX moves neither by itself."
    fix = f"Bring them together first, as with `jax.device_put({odd.argument.name}, {target})`."
    return blame(failure, None, message, fix, origins, _table(leaves, odd))


@record_rule("indivisible-axis", devices.INDIVISIBLE, devices.INDIVISIBLE_BLOCKS)
def indivisible_axis(failure: Failure, said: devices.UnevenSplit) -> Mistake | None:
    axis, count, shape, _ = said
    if not shape:
        return None
    is_result, size = failure.says(devices.ABOUT_RESULT), shape[axis]
    leaf = _array(failure, lambda each: each == shape)
    name = "A result" if is_result else f"`{leaf.name}`" if leaf else "An array"
    message = (
        f"{name} has shape {shape}, and its axis {axis} is to be split over {count} devices. "
        f"{size} is no multiple of {count}."
    )
    fewer = f", or cut it to {size - size % count}" * (size > count)
    fix = (
        f"Pad that axis to {size + -size % count} and mask the padding{fewer}. If every device "
        "may hold all of it, give it the spec `P()`."
    )
    if moved := _spec_that_divides(said):
        entries = f"{len(said.entries)} entr{'y' if len(said.entries) == 1 else 'ies'}"
        if len(said.entries) < len(shape):
            message += f" The spec has {entries} for {len(shape)} axes, and counts from the first."
        # It is usual to split a batch with a short spec, and unusual to aim one at a middle axis.
        fix = f"{moved} Otherwise, p{fix[1:]}" if axis else f"{fix} {moved}"
    if is_result:
        return blame(failure, _setting(failure, "out_shardings"), message, fix)
    asked = pointer(_setting(failure, "in_specs", "in_shardings"), "the split is asked for here")
    return blame(failure, None, message, fix, [*(leaf.origins() if leaf else ()), asked])


def _spec_that_divides(said: devices.UnevenSplit) -> str:
    """Advice to split a later axis, which the spec leaves whole and which does divide."""
    entries = said.entries + ["None"] * (len(said.shape) - len(said.entries))
    later = range(said.axis + 1, len(said.shape))
    free = [at for at in later if entries[at] == "None" and said.shape[at] % said.parts == 0]
    if not (free and said.entries):
        return ""
    at = max(reversed(free), key=lambda at: said.shape[at])
    entries[said.axis], entries[at] = "None", entries[said.axis]
    spec = f"P({', '.join(entries)})"
    return f"Axis {at} has {said.shape[at]}, which divides: to split that one, write `{spec}`."


@record_rule("spec-too-long", devices.SPEC_TOO_LONG, devices.TOO_FEW_AXES)
def spec_too_long(failure: Failure, said: devices.LongSpec) -> Mistake | None:
    wanted, rank = said
    if rank is None:
        return None
    fix = f"Give it a spec no longer than {rank}." if rank else "Give it the spec `P()`."
    if failure.says(devices.ABOUT_RESULT):
        name, setting = "A result", _setting(failure, "out_specs", "out_shardings")
        if failure.says(devices.SPEC_TOO_LONG) and not rank:
            fix = "Combine the devices' numbers with `lax.psum` or `lax.pmean`, and give it `P()`."
    else:
        leaf = _array(failure, lambda shape: len(shape) == rank)
        name = f"`{leaf.name}`" if leaf else "An array"
        setting = _setting(failure, "in_specs", "in_shardings")
        if leaf and len(leaf.argument.leaves) > 1:
            fix += f" One sharding covers all of `{leaf.argument.name}`, so pass a tree of them."
    message = f"{name} has rank {rank}, and its spec describes an array of rank {wanted} or more."
    return blame(failure, setting, message, fix)


@message_rule("other-sharding", devices.OTHER_SHARDING)
def other_sharding(failure: Failure) -> Mistake:
    leaves, setting = _committed(failure)[:6], _setting(failure, "in_specs", "in_shardings")
    asked = f"`{setting.text}`" if setting else "what the function was compiled for"
    message = f"An argument is not sharded like {asked}. The call checks that, and moves nothing."
    fix = "Move the argument to that sharding with `jax.device_put` before the call."
    origins = [*_origins(leaves), pointer(setting, "this is what it asks for")]
    return blame(failure, None, message, fix, origins, _table(leaves))


@record_rule("unknown-mesh-axis", devices.UNKNOWN_AXIS)
def unknown_mesh_axis(failure: Failure, said: devices.Name) -> Mistake:
    setting = _setting(failure, "mesh")
    values = [leaf.value for leaf in leaves_on_line(failure)] + [setting and setting.value]
    mesh = next((each for each in values if isinstance(each, Mesh)), None)
    axis = f'the axis "{said.name}"' if said.name else "an axis"
    names = " or ".join(f'"{name}"' for name in mesh.axis_names) if mesh else "`mesh.axis_names`"
    specs = None if said.name else _refused_option(failure) or _setting(failure, "in_specs")
    message = f"A spec names {axis}, which the mesh does not have."
    return blame(failure, specs, message, f"Use the mesh's own name: {names}.")


def _refused_option(failure: Failure) -> Expression | None:
    """The user's code for the option, such as `out_specs`, that the error names."""
    return _setting(failure, said.name) if (said := failure.read(devices.OPTION)) else None


@rule("collective-axis", on=Failure, evidence=Evidence.VALUES)
def collective_axis(failure: Failure) -> Mistake | None:
    if (axis := unbound_axis(failure)) is None or (around := axis.over_devices) is None:
        return None
    names = axis_names(around)
    message = f'The `{around.name}` around this has no axis "{axis.name}".'
    if names == ():
        return blame(failure, around.expression, message, f'Add `axis_name="{axis.name}"`.')
    own = " or ".join(map(as_code, names)) if names else "one of `mesh.axis_names`"
    origins = [pointer(around, "the axes are set here")]
    return blame(failure, None, message, f"Use its own name: {own}.", origins)


@rule("gradient-summed-over-devices", on=SummedGradient)
def gradient_summed_over_devices(summed: SummedGradient) -> Mistake | None:
    taken = ((span, _differentiated(span)) for span in summed.stack)
    span, name = next((each for each in taken if each[1]), (next(iter(summed.stack), None), ""))
    if span is None:
        return None
    axis, name = as_code(summed.axis), name or "value"
    message = (
        f"Inside `shard_map`, `{name}` is the same on all devices along {axis}, so JAX sums its "
        "gradient over them. "
    )
    cast = f'jax.lax.pcast({name}, {axis}, to="varying")'
    fix = f"For each device's own gradient, pass `{cast}` in place of `{name}`."
    if not summed.summed_again:
        message += "That one sum is then returned as each device's own result."
        return Mistake(span, message, fix, may_be_meant=True, is_certain=summed.is_followed)
    message += "After a further `psum` or `pmean`, it is too large by the number of devices."
    again = summed.summed_again[0]
    origins = (Origin(again.file, again.line, "it is summed again here"),) * (
        again.line != span.line
    )
    # A loss that is already divided by the whole batch's size makes a `pmean` harmless.
    return Mistake(span, message, fix, origins, is_certain=False)


def _differentiated(span: Span) -> str:
    """If the code there takes a gradient, the user's name for what it is taken by."""
    node = next(iter(enclosing_nodes(span)), None)
    call = UserCall.at(Expression(node, span.file)) if isinstance(node, ast.Call) else None
    if call is None or (gradient := call.wrapper(*GRADIENTS, *JACOBIANS)) is None:
        return ""
    given = (each for each in call.arguments if each.position in gradient.listed("argnums", 0))
    return next((each.name for each in given), "")


@rule("too-few-devices", on=Failure, evidence=Evidence.VALUES)
def too_few_devices(failure: Failure) -> Mistake | None:
    """Also `jax.devices()[1]`, and a list of devices that is reshaped by hand."""
    node = failure.call.func if failure.call else failure.node
    is_cut = isinstance(failure.error, IndexError) and isinstance(node, ast.Subscript)
    is_reshaped = isinstance(failure.error, ValueError) and failure.called == "reshape"
    if not failure.says(devices.MESH_SIZE):
        if not (is_cut or is_reshaped) or not isinstance(node, ast.Subscript | ast.Attribute):
            return None
        if not _lists_devices(failure.code(node.value)):
            return None
    has = counted(jax.device_count(), "device")
    message = f"JAX has {has} here, and this line counts on another number."
    return on_failing_line(
        failure, message, f"Take the number from `jax.device_count()`. {_SIMULATE}"
    )


def _lists_devices(code: Expression) -> bool:
    if isinstance(items := code.value, list | np.ndarray):
        return isinstance(next(iter(getattr(items, "flat", items)), None), jax.Device)
    made = code.made()
    if not isinstance(made.node, ast.Call):
        return False
    if made.scope.api_name(made.node) in ("array", "asarray") and made.node.args:
        return _lists_devices(made.beside(made.node.args[0]))
    return any(made.beside(made.node.func).value is f for f in (jax.devices, jax.local_devices))


@rule("ambiguous-sharding", on=Failure)
def ambiguous_sharding(failure: Failure) -> Mistake | None:
    if failure.says(devices.SPLIT_LOOP_AXIS):
        message = "`vmap` needs its mapped axes split alike, and `scan` needs its first axis whole."
        fix = "Change the odd one with `jax.sharding.reshard`."
    elif (types := failure.read(devices.SHARDED_TYPES)) and types.differ_in_sharding_alone:
        message = f"The two sides must have one type, and {' and '.join(types)} are split unlike."
        fix = "Give both one sharding, with `jax.sharding.reshard`."
    elif defined_as(failure.error) == ("jax", "ShardingTypeError") and not failure.says(
        *_OF_OTHER_RULES
    ):
        message = "On explicit mesh axes, these operands do not settle how the result is split."
        fix = "Change an operand with `jax.sharding.reshard`."
        if failure.says(devices.ASKS_FOR_OUT_SHARDING):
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
        tuple(_origins(leaves)),
        tuple(f"`{leaf.name}` has the type {jax.typeof(leaf.value)}" for leaf in leaves),
    )


refused_spec = table_rule(
    "refused-spec",
    {
        devices.DEVICES_SET_LATE: (
            "JAX fixed its devices at its first operation, which ran before this line.",
            "Move this line up, right below `import jax`.",
        ),
        devices.NOT_REPLICATED: (
            "`out_specs` promises one result for all devices, and each has its own.",
            "For one total, return `lax.psum` or `lax.pmean` of it. To keep each device's block, "
            "name the mesh axis in `out_specs`.",
        ),
        devices.VARYING: (
            "One side is the same on all devices, and the other differs from device to device.",
            'Mark the first with `lax.pcast(value, axis, to="varying")`.',
        ),
        devices.SPEC_TREE: (
            "These specs do not line up with the function's arguments or results.",
            "Give one entry for each of them, or a single one for all.",
        ),
        devices.AXIS_TWICE: (
            "One axis of the mesh is to split two axes of an array.",
            "Name it once, and put `None` for the other; or make a mesh with two axes.",
        ),
        devices.NO_MESH: (
            "A bare `PartitionSpec` names axes, and no mesh is set to say which devices they are.",
            "Run this under `with jax.set_mesh(mesh):`.",
        ),
        devices.NOT_A_PLACE: (
            "`device_put` takes one device or one sharding for each array, and this is neither.",
            'To spread an array over a mesh, pass `NamedSharding(mesh, P("axis"))`.',
        ),
        devices.MESH_NAMES: (
            "The devices are arranged along another number of axes than the mesh has names.",
            'Give one size for each name, as in `jax.make_mesh((2, 2), ("data", "model"))`.',
        ),
        devices.EXPLICIT_CONSTRAINT: (
            "This mesh has explicit axes, and a constraint is only a hint for automatic ones.",
            "Use `jax.sharding.reshard`, or make the mesh with `AxisType.Auto` in `axis_types`.",
        ),
    },
    at=_refused_option,
)

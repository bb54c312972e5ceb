"""What to say of those errors about shardings and models whose message alone tells the fix."""

from jaxcrimes._jax_compat.messages import devices, models

# The message, the options that are to change, what is wrong, and the fix.
OF_SHARDINGS = (
    (
        devices.DEVICES_SET_LATE,
        (),
        "JAX fixed its devices at its first operation, which ran before this line.",
        "Move this line up, right below `import jax`.",
    ),
    (
        devices.NOT_REPLICATED,
        ("out_specs",),
        "`out_specs` promises one result that is the same on all devices, and each has its own.",
        "For one total, return `lax.psum` or `lax.pmean` of it. To keep each device's block, name "
        "the mesh axis in `out_specs`.",
    ),
    (
        devices.VARYING,
        (),
        "One side is the same on all devices, and the other differs from device to device.",
        'Mark the first with `lax.pcast(value, axis, to="varying")`.',
    ),
    (
        devices.SPEC_TREE,
        ("in_specs", "out_specs", "in_shardings", "out_shardings"),
        "These specs do not line up with the function's arguments or results.",
        "Give one entry for each of them, or a single one for all.",
    ),
    (
        devices.AXIS_TWICE,
        (),
        "One axis of the mesh is to split two axes of an array.",
        "Name it once, and put `None` for the other; or make a mesh with two axes.",
    ),
    (
        devices.NO_MESH,
        ("in_specs", "in_shardings", "out_shardings"),
        "A bare `PartitionSpec` names axes, and no mesh is set to say which devices they are.",
        "Run this under `with jax.set_mesh(mesh):`.",
    ),
    (
        devices.NOT_A_PLACE,
        (),
        "`device_put` takes one device or one sharding for each array, and this is neither.",
        'To spread an array over a mesh, pass `NamedSharding(mesh, P("axis"))`.',
    ),
    (
        devices.MESH_NAMES,
        (),
        "The devices are arranged along another number of axes than the mesh has names.",
        'Give one size for each name, as in `jax.make_mesh((2, 2), ("data", "model"))`.',
    ),
    (
        devices.EXPLICIT_CONSTRAINT,
        (),
        "This mesh has explicit axes, and a constraint is only a hint for automatic ones.",
        "Use `jax.sharding.reshard`, or make the mesh with `AxisType.Auto` in `axis_types`.",
    ),
)


# The message, what is wrong, and the fix. `{0}` is what the message's pattern captured.
OF_MODELS = (
    (
        models.EXTRA_ARGUMENTS,
        "This optimiser needs more than gradients to take a step.",
        "Pass {0} to `update`, by keyword.",
    ),
    (
        models.NO_MODE,
        "This layer acts differently in training and in evaluation, and is not told which it is.",
        "Pass `{0}=not train`, with a flag `train` that the model's `__call__` takes.",
    ),
    (
        models.OLD_STATE,
        "A layer has already replaced this state with a new one, which was not kept.",
        "Write `x, state = layer(x, state)` at every layer, and return the last state.",
    ),
    (
        models.STATE_BY_HAND,
        "This model's state was taken out of it when it was made.",
        "Keep both results of `model, state = eqx.nn.make_with_state(Model)(...)`.",
    ),
    (
        models.NNX_STREAM,
        "The `nnx.Rngs` in use has no stream `{0}`, and no default one to fall back on.",
        "Add `{0}=1` where it is made, or give it a default seed: `nnx.Rngs(0)`.",
    ),
    (
        models.NNX_WRT,
        "This optimiser is not told which of the model's variables it trains.",
        "Add `wrt=nnx.Param`.",
    ),
    (
        models.NNX_UPDATE,
        "An `nnx.Optimizer` holds its own state, and not the model.",
        "Pass the model along with it, and call `optimizer.update(model, grads)`.",
    ),
    (
        models.NNX_REMAINDER,
        "The model has variables that none of these filters match, and they would be lost.",
        "End the filters with `...`, and keep that part of the state too.",
    ),
    (
        models.NNX_MERGE,
        "This puts a model together from only a part of its state.",
        "Pass every part that `nnx.split` returned.",
    ),
)

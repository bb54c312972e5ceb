"""What JAX says when arrays, shardings and meshes do not agree. The programs need four devices."""

import re
from typing import NamedTuple

from jaxcrimes._jax_compat.messages import Message, ParsedMessage, Shape


class DeviceLists(NamedTuple):
    first: Shape = ()
    second: Shape = ()
    has_context_mesh: bool = False


class UnevenSplit(NamedTuple):
    axis: int = -1
    parts: int = 0
    shape: Shape = ()
    spec: str = ""

    @property
    def entries(self) -> list[str]:
        """Those of the spec as code, such as `None` and `"data"`."""
        return re.findall(r'None|"[^"]*"|\(.*?\)', self.spec.replace("'", '"'))


class LongSpec(NamedTuple):
    length: int | None = None
    rank: int | None = None


class Name(NamedTuple):
    name: str = ""


class Types(NamedTuple):
    """Such as `float32[8@data]` and `float32[8]`."""

    first: str = ""
    second: str = ""

    @property
    def differ_in_sharding_alone(self) -> bool:
        return len({re.sub(r"@(\w+|\(.*?\))", "", each) for each in self}) == 1


_MESH = (
    "from jax.sharding import Mesh, NamedSharding, PartitionSpec as P\n"
    "mesh = Mesh(jax.devices(), 'rows'); rows = NamedSharding(mesh, P('rows')); x = jnp.ones(8)\n"
)
_EXPLICIT = (
    f"{_MESH}mesh = Mesh(jax.devices(), 'rows', axis_types=(jax.sharding.AxisType.Explicit,))\n"
    "rows = NamedSharding(mesh, P('rows')); split = jax.device_put(x, rows)\n"
)
_SPEC = r"P(?:artitionSpec)?\((?P<spec>(?:[^()]|\([^()]*\))*)\)"
_MAP = "jax.shard_map({}, mesh=mesh, in_specs=P({}), out_specs=P({}))({})"

DIFFERENT_DEVICES = ParsedMessage(
    DeviceLists,
    r"Received incompatible devices|Mesh for all inputs should be equal",
    "jax.device_put(v, jax.devices()[0]) + jax.device_put(v, jax.devices()[1])",
    f"{_EXPLICIT}split + jax.device_put(x, NamedSharding(Mesh(jax.devices(), 'a'), P('a')))",
    f"{_MESH}x = jax.device_put(x, jax.devices()[1])\nwith jax.set_mesh(mesh): x + 1",
    details=[
        r"device ids \[(?P<first>[\d, ]*)\].*?device ids \[(?P<second>[\d, ]*)\]",
        r"(?P<has_context_mesh>context mesh with device ids)",
    ],
)
INDIVISIBLE = ParsedMessage(
    UnevenSplit,
    r"array axis (?P<axis>\d+) is partitioned (?P<parts>\d+) times, but "
    r"(?:.*?shape: \((?P<shape>[\d, ]*)\))?",
    f"{_MESH}jax.device_put(v, rows)",
    f"{_EXPLICIT}jax.sharding.reshard(v, rows)",
    details=[rf"spec={_SPEC}"],
)
INDIVISIBLE_BLOCKS = ParsedMessage(
    UnevenSplit,
    r"axis sizes that are not evenly divisible",
    _MESH + _MAP.format("jnp.sin", "'rows'", "'rows'", "v"),
    details=[
        r"of shape \w+\[(?P<shape>[\d,]*)\].*?maps array axis (?P<axis>\d+) \(of size \d+\)"
        r".*?size (?P<parts>\d+)\)",
        rf"of value {_SPEC}",
    ],
)
TOO_FEW_AXES = ParsedMessage(
    LongSpec,
    r"only valid for values of rank at least (?P<length>\d+), "
    r"but was applied to a value of rank (?P<rank>\d+)",
    f"{_MESH}jax.device_put(1.0, rows)",
)
SPEC_TOO_LONG = ParsedMessage(
    LongSpec,
    r"given an (in|out)_specs entry which is too long",
    _MESH + _MAP.format("jnp.sum", "'rows'", "'rows'", "x"),
    details=[r"which has length (?P<length>\d+), but .*?which has rank (?P<rank>\d+)"],
)
ABOUT_RESULT = Message(
    r"One of pjit outputs|an out_specs entry", f"{_MESH}jax.jit(jnp.sum, out_shardings=rows)(x)"
)
UNKNOWN_AXIS = ParsedMessage(
    Name,
    r"Resource axis: (?P<name>\S+) of .* is not found in mesh"
    r"|must refer to an axis marked as manual",
    f"{_MESH}NamedSharding(mesh, P('data'))",
    _MESH + _MAP.format("jnp.sin", "'data'", "'data'", "x"),
)
OPTION = ParsedMessage(
    Name, r"(?P<name>(in|out)_(specs|shardings))", _MESH + _MAP.format("jnp.sin", "'rows'", "", "x")
)
AXIS_TWICE = Message(
    r"can map every mesh axis to at most one", f"{_MESH}NamedSharding(mesh, P('rows', 'rows'))"
)
NO_MESH = Message(
    r"set a mesh via|requires a non-empty mesh|context mesh cannot be empty",
    f"{_MESH}jax.device_put(x, P('rows'))",
    f"{_MESH}jax.jit(jnp.sin, in_shardings=P('rows'))(x)",
    f"{_MESH}jax.shard_map(jnp.sin, in_specs=P('rows'), out_specs=P('rows'))(x)",
)
NOT_A_PLACE = Message(
    r"`jax.device_put` only accepts|device_put device specification must be",
    f"{_MESH}jax.device_put(x, mesh)",
    "jax.device_put(v, jax.devices())",
)
SPEC_TREE = Message(
    r"(in|out)_shardings specification must be|key path shard_map (in|out)_specs",
    f"{_MESH}jax.jit(jnp.add, in_shardings=(rows,))(x, x)",
    f"{_MESH}jax.shard_map(jnp.add, mesh=mesh, in_specs=(P(),), out_specs=P())(x, x)",
)
OTHER_SHARDING = Message(
    r"Sharding passed to p?jit does not match|input shardings that disagree"
    r"|in_specs passed to shard_map: .* does not match",
    f"{_MESH}jax.jit(jnp.sin, in_shardings=rows)(jax.device_put(x, NamedSharding(mesh, P())))",
    f"{_MESH}jax.jit(jnp.sin).lower(x).compile()(jax.device_put(x, rows))",
    _EXPLICIT + _MAP.format("jnp.sin", "'rows'", "'rows'", "x"),
)
MESH_SIZE = Message(
    r"Number of devices \d+ must (be >=|equal) the product of mesh_shape",
    "jax.make_mesh((3, 2), ('rows', 'columns'))",
)
MESH_NAMES = Message(r"Mesh requires the ndim", "jax.sharding.Mesh(jax.devices(), ('a', 'b'))")
NOT_REPLICATED = Message(
    r"out_specs which require replication", _MESH + _MAP.format("jnp.sin", "'rows'", "", "x")
)
VARYING = Message(
    r"((carry input and carry output|branches) must have .*)?manual ax(is types|es) do not match",
    _MESH
    + _MAP.format("lambda b: lax.scan(lambda c, e: (c + e, e), 0.0, b)[1]", *["'rows'"] * 2, "x"),
)
AMBIGUOUS_RESULT = Message(
    r"Contracting dimensions are sharded|"
    r"`out_sharding` (parameter|argument)|get\(out_sharding=\)|illegally sharded result",
    f"{_EXPLICIT}split @ split",
    f"{_EXPLICIT}split[jnp.arange(2)]",
    f"{_EXPLICIT}split[:, None] + split",
)
ASKS_FOR_OUT_SHARDING = Message(r"out_sharding", f"{_EXPLICIT}split @ split")
SPLIT_LOOP_AXIS = Message(
    r"should be sharded the same|dimension of all xs should be replicated",
    f"{_EXPLICIT}jax.vmap(jnp.add)(split, x)",
    f"{_EXPLICIT}lax.scan(lambda c, e: (c, e), 0, split)",
)
EXPLICIT_CONSTRAINT = Message(
    r"with_sharding_constraint can only refer to Auto axes",
    f"{_EXPLICIT}jax.jit(lambda x: lax.with_sharding_constraint(x, rows))(x)",
)
PMAP_SIZE = Message(
    r"axis to squeeze out which has size not equal to one|requires \d+ logical devices",
    "jax.pmap(jnp.sin)(jnp.ones(8))",
)
DEVICES_SET_LATE = Message(
    r"should be updated before backends are initialized",
    "jax.config.update('jax_num_cpu_devices', 3)",
)
SHARDED_TYPES = ParsedMessage(
    Types,
    r"(?:branches|carry input and carry output) must have equal[^@]*\[[\d,]*@.*",
    f"{_EXPLICIT}with jax.set_mesh(mesh): lax.cond(True, lambda: split, lambda: jnp.ones(8))",
    details=[r"has type (?P<first>\w+\[[^\]]*\]).*?has type (?P<second>\w+\[[^\]]*\])"],
)

"""One of two processes that share a mesh. Its arguments are its rank and a port."""

import json
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

from jaxcrimes.assertion import run_with_fixes, runtime_assert, with_runtime_assertions

rank = int(sys.argv[1])
jax.config.update("jax_num_cpu_devices", 1)
jax.config.update("jax_cpu_collectives_implementation", "gloo")
jax.distributed.initialize(f"127.0.0.1:{sys.argv[2]}", num_processes=2, process_id=rank)
mesh = Mesh(np.array(jax.devices()), ("rows",))
seen = {}


def shared(*halves, on=mesh):
    own = np.array(halves[rank], "f")
    return jax.make_array_from_process_local_data(NamedSharding(on, P("rows")), own)


def level(x):
    values = {"x": x, "key": jax.random.fold_in(jax.random.key(0), x.sum().astype(int))}
    runtime_assert(x >= 0, "level {x}", values)
    return x


def per_shard(function):
    return jax.shard_map(function, mesh=mesh, in_specs=P("rows"), out_specs=P("rows"))


levels = shared([1, 2], [3, -4])
explicit = Mesh(mesh.devices, ("rows",), axis_types=(AxisType.Explicit,))
for name, checked, argument in [
    ("whole", with_runtime_assertions(level), levels),
    ("vmap", with_runtime_assertions(jax.vmap(level)), levels),
    ("outer vmap", jax.vmap(with_runtime_assertions(level)), shared([1, 2], [3, -4], on=explicit)),
    ("shards", with_runtime_assertions(per_shard(lambda xs: jax.lax.map(level, xs))), levels),
]:
    _, (assertion,) = jax.jit(checked)(argument)
    if assertion.failed() and rank == 0:
        str(assertion)  # One process alone may print.
    seen[name] = str(assertion)
seen["good"] = jax.jit(with_runtime_assertions(level))(abs(levels))[1][0].valid()


def capacity(size, needs):
    def fits(need):
        runtime_assert(need <= size, fix_fn=lambda _, need: int(need), fix_args=need)
        return need

    jax.jit(jax.vmap(fits))(needs)
    return size


seen["capacity"] = run_with_fixes(capacity, 2, shared([1, 2], [5, 9]), max_attempts=2)
runs = []


def own_data(size, levels, fix_fn):
    runs.append(size)
    runtime_assert(jnp.asarray(size > rank), "too small", fix_fn=fix_fn, fix_args=None)
    return levels.sum()


seen["total"] = float(run_with_fixes(own_data, 1, levels, lambda size, _: size + 1))
seen["runs"] = len(runs)
try:
    run_with_fixes(own_data, 1, levels, None)
except AssertionError as error:
    seen["stopped"] = str(error)
print(json.dumps(seen))

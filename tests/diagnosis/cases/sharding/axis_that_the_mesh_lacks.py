import jax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

mesh = Mesh(jax.devices(), "data")
NamedSharding(mesh, P("batch"))  # ! unknown-mesh-axis: "data"  # ! cure: NamedSharding(mesh, P("data"))

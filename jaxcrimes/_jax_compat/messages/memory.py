"""What XLA says when it cannot have the memory that it asks for."""

import string
from typing import NamedTuple

from jaxcrimes._jax_compat.messages import ParsedMessage


class Allocation(NamedTuple):
    """`amount` is such as `4000 bytes`, or on an accelerator `11.18GiB`."""

    amount: str

    @property
    def bytes(self) -> int:
        power = " KMGT".index(self.amount[-3]) if self.amount.endswith("iB") else 0
        return round(float(self.amount.rstrip(string.ascii_letters)) * 1024**power)


OUT_OF_MEMORY = ParsedMessage(
    Allocation,
    r"Out of memory (?:allocating|while trying to allocate) "
    r"(?P<amount>\d+ bytes|\d+(?:\.\d+)?[KMGT]iB)",
    "jnp.zeros((10**8, 10**7)).block_until_ready()",
)

import jax
import numpy as np


class Table:
    def __init__(self, rows):
        self.rows = rows

    def __hash__(self):
        return len(self.rows)

    def __eq__(self, other):
        return self.rows == other.rows  # ! incomparable-static: `table.rows`  # ! cure: return np.array_equal(self.rows, other.rows)


look = jax.jit(lambda table, x: x + table.rows, static_argnums=0)
for table in (Table(np.ones(2)), Table(np.zeros(2))):
    look(table, 1.0)

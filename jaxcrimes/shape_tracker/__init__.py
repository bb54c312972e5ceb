"""Find which of your lines a JAX shape error broke on, and where the bad shape came from.

The idea and the names of the two entry points come from jax-shape-tracker, by Kris.
"""

from jaxcrimes.shape_tracker._explain import explain_shape_error
from jaxcrimes.shape_tracker._records import FailedOperation, Operand, Operation, Origin
from jaxcrimes.shape_tracker._retry import track_when_shape_mismatch
from jaxcrimes.shape_tracker._tracker import JaxShapeTracker

__all__ = [
    "FailedOperation",
    "JaxShapeTracker",
    "Operand",
    "Operation",
    "Origin",
    "explain_shape_error",
    "track_when_shape_mismatch",
]

"""The rules. Each takes a `FailedCall`, and gives a `Mismatch`, or None if it is not its kind."""

from jaxcrimes.shape_tracker.explaining.rules._arrays import RULES as ARRAY_RULES
from jaxcrimes.shape_tracker.explaining.rules._python import RULES as PYTHON_RULES
from jaxcrimes.shape_tracker.explaining.rules._python import quoted
from jaxcrimes.shape_tracker.explaining.rules._transformations import RULES as TRANSFORMATION_RULES

__all__ = ["ARRAY_RULES", "PYTHON_RULES", "TRANSFORMATION_RULES", "quoted"]

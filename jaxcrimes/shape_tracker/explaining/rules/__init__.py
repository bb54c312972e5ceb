"""The rules. Each takes a `FailedCall`, and gives a `Mismatch`, or None if it is not its kind."""

from jaxcrimes.shape_tracker.explaining.rules import _arrays, _products, _python, _transformations
from jaxcrimes.shape_tracker.explaining.rules._quoted import quoted as quoted

PYTHON_RULES = _python.RULES
TRANSFORMATION_RULES = _transformations.RULES
ARRAY_RULES = (*_products.RULES, *_arrays.RULES)

"""Find which of your lines a JAX shape error broke on, and where the bad shape came from.

The idea and the names of the two entry points come from jax-shape-tracker, by Kris.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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
_MODULES = {
    "JaxShapeTracker": "_tracker",
    "explain_shape_error": "_explain",
    "track_when_shape_mismatch": "_retry",
}


# Loaded on first use, so that `python -m` leaves it to the script to import JAX.
def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES.get(name, '_records')}"), name)


def __dir__() -> list[str]:
    return __all__

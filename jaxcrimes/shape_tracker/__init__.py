"""Find which of your lines a JAX shape error broke on, and where the bad shape came from.

The idea and the names of the two entry points come from jax-shape-tracker, by Kris.
"""

import importlib
from typing import TYPE_CHECKING, Any

from jaxcrimes.shape_tracker.report import Change, FailedOperation, Operand, Operation
from jaxcrimes.source import Origin

if TYPE_CHECKING:
    from jaxcrimes.shape_tracker._retry import track_when_shape_mismatch
    from jaxcrimes.shape_tracker._tracker import JaxShapeTracker
    from jaxcrimes.shape_tracker.explaining import explain_shape_error

__all__ = [
    "Change",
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
    "explain_shape_error": "explaining",
    "track_when_shape_mismatch": "_retry",
}


# Loaded on first use, so that `python -m` leaves it to the script to import JAX.
def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return __all__

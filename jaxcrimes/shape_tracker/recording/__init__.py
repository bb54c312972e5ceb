"""Record which of the user's lines made each array, from which others."""

from jaxcrimes.shape_tracker.recording._operation_names import (
    ELEMENTWISE,
    PRIMITIVE_OF,
    called_name,
    unaliased,
    written_name,
)
from jaxcrimes.shape_tracker.recording._recorder import Recorder
from jaxcrimes.shape_tracker.recording._steps import Shape, Step, Value, is_key
from jaxcrimes.shape_tracker.recording._values import arrays_in, is_array

__all__ = [
    "ELEMENTWISE",
    "PRIMITIVE_OF",
    "Recorder",
    "Shape",
    "Step",
    "Value",
    "arrays_in",
    "called_name",
    "is_array",
    "is_key",
    "unaliased",
    "written_name",
]

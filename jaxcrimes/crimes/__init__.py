"""The catalogue of crimes, with one Markdown explanation each, and the index of errors."""

from jaxcrimes.crimes._catalogue import (
    CRIMES,
    FOLLOW_THE_SHAPE,
    SEE_THE_HINTS,
    Crime,
    ErrorSection,
    crime_named,
)
from jaxcrimes.crimes._errors import KnownError, known_errors, look_up
from jaxcrimes.crimes._tracebacks import TRACEBACK_FORMAT

__all__ = [
    "CRIMES",
    "FOLLOW_THE_SHAPE",
    "SEE_THE_HINTS",
    "TRACEBACK_FORMAT",
    "Crime",
    "ErrorSection",
    "KnownError",
    "crime_named",
    "known_errors",
    "look_up",
]

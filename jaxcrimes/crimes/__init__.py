"""The catalogue of crimes, with one Markdown explanation each, and the index of errors."""

from jaxcrimes.crimes._catalogue import CRIMES, FOLLOW_THE_SHAPE, Crime, crime_named
from jaxcrimes.crimes._errors import KnownError, errors_in, known_errors, look_up, shortened

__all__ = [
    "CRIMES",
    "FOLLOW_THE_SHAPE",
    "Crime",
    "KnownError",
    "crime_named",
    "errors_in",
    "known_errors",
    "look_up",
    "shortened",
]

"""The catalogue of crimes, with one Markdown explanation each, and the index of errors."""

from jaxcrimes.crimes._catalogue import CRIMES, Crime, crime_named
from jaxcrimes.crimes._errors import KnownError, known_errors, look_up

__all__ = ["CRIMES", "Crime", "KnownError", "crime_named", "known_errors", "look_up"]

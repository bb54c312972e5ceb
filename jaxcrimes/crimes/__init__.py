"""The catalogue of crimes: number, slug, and one Markdown explanation each."""

from jaxcrimes.crimes._catalogue import CRIMES, Crime, crime_named, look_up

__all__ = ["CRIMES", "Crime", "crime_named", "look_up"]

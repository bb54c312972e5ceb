"""Finds the mistakes that raise nothing. A false accusation is worse than a miss."""

from jaxcrimes.diagnosis.silent._watch import SilentWatch

__all__ = ["SilentWatch"]

"""Starts a kata pack, proves it sound, and makes the copy that students get."""

from jaxcrimes.authoring._check import Progress, check_pack
from jaxcrimes.authoring._copies import make_handout, start_pack
from jaxcrimes.authoring._layout import Mistake, layout_mistakes
from jaxcrimes.authoring._trials import Trial, trials_of

__all__ = [
    "Mistake",
    "Progress",
    "Trial",
    "check_pack",
    "layout_mistakes",
    "make_handout",
    "start_pack",
    "trials_of",
]

"""Starts a kata pack, proves it sound, and makes the copy that students get."""

from jaxcrimes.authoring._check import Progress, check_pack
from jaxcrimes.authoring._handout import Handout, write_handout
from jaxcrimes.authoring._layout import Mistake, layout_mistakes
from jaxcrimes.authoring._new_pack import start_pack
from jaxcrimes.authoring._trials import Trial, trials_of
from jaxcrimes.authoring.solution import Added, add_problem, mistakes_in

__all__ = [
    "Added",
    "Handout",
    "Mistake",
    "Progress",
    "Trial",
    "add_problem",
    "check_pack",
    "layout_mistakes",
    "mistakes_in",
    "start_pack",
    "trials_of",
    "write_handout",
]

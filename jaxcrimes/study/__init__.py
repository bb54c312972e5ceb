"""A learner's job: open a kata, check it, watch it, and keep track of how far they are."""

from jaxcrimes.study._remembered import site_folder
from jaxcrimes.study._study import Study, fresh_seed

__all__ = ["Study", "fresh_seed", "site_folder"]

"""Kata packs, the learner's workspace and their progress. Nothing here imports JAX."""

from jaxcrimes.course._answer_file import read_code
from jaxcrimes.course._case import Case
from jaxcrimes.course._learner_file import UnreadableFile, read_source
from jaxcrimes.course._pack import Course, Kata, Rules, load_course
from jaxcrimes.course._progress import Progress
from jaxcrimes.course._workspace import Workspace

__all__ = [
    "Case",
    "Course",
    "Kata",
    "Progress",
    "Rules",
    "UnreadableFile",
    "Workspace",
    "load_course",
    "read_code",
    "read_source",
]

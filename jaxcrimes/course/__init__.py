"""Kata packs, the learner's workspace and their progress. Nothing here imports JAX."""

from jaxcrimes.course._answer_file import read_code
from jaxcrimes.course._case import Case, Static, cases, drawn
from jaxcrimes.course._case_groups import CaseGroup
from jaxcrimes.course._drills import (
    DRILLS_FOLDER,
    Drill,
    Outcome,
    drill_files,
    load_drills,
    record_outcomes,
)
from jaxcrimes.course._kata import (
    HIDDEN_CASES,
    MODEL_ANSWER,
    STARTER_NOTEBOOK,
    Kata,
    Rules,
    kata_id_in,
)
from jaxcrimes.course._learner_file import UnreadableFile, read_source
from jaxcrimes.course._model_answers import files_in, looks_like_an_answer
from jaxcrimes.course._pack import Course, load_course
from jaxcrimes.course._primers import Primer, all_primers, primer_for
from jaxcrimes.course._progress import Progress
from jaxcrimes.course._recording import (
    RECORDED_SEED,
    RECORDING,
    Recording,
    is_recorded,
    read_recording,
)
from jaxcrimes.course._tracks import Track
from jaxcrimes.course._workspace import Workspace
from jaxcrimes.course._written import PLACEHOLDER, Found, Piece, Written, find_written, pieces_of

__all__ = [
    "DRILLS_FOLDER",
    "HIDDEN_CASES",
    "MODEL_ANSWER",
    "PLACEHOLDER",
    "RECORDED_SEED",
    "RECORDING",
    "STARTER_NOTEBOOK",
    "Case",
    "CaseGroup",
    "Course",
    "Drill",
    "Found",
    "Kata",
    "Outcome",
    "Piece",
    "Primer",
    "Progress",
    "Recording",
    "Rules",
    "Static",
    "Track",
    "UnreadableFile",
    "Workspace",
    "Written",
    "all_primers",
    "cases",
    "drawn",
    "drill_files",
    "files_in",
    "find_written",
    "is_recorded",
    "kata_id_in",
    "load_course",
    "load_drills",
    "looks_like_an_answer",
    "pieces_of",
    "primer_for",
    "read_code",
    "read_recording",
    "read_source",
    "record_outcomes",
]

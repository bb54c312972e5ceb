"""What an assignment's folder remembers: submissions, settings and the instructor's marks."""

from jaxcrimes.classroom.ledger._files import DamagedFile, FileStore
from jaxcrimes.classroom.ledger._ledger import Ledger
from jaxcrimes.classroom.ledger._migration import migrated
from jaxcrimes.classroom.ledger._records import Arrival, History, OldAnswer, Pack, Policy, Settings
from jaxcrimes.classroom.ledger._storage import LEDGER, read_ledger, set_aside, write_ledger

__all__ = [
    "LEDGER",
    "Arrival",
    "DamagedFile",
    "FileStore",
    "History",
    "Ledger",
    "OldAnswer",
    "Pack",
    "Policy",
    "Settings",
    "migrated",
    "read_ledger",
    "set_aside",
    "write_ledger",
]

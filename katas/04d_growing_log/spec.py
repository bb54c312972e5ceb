from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def _entries(log: tuple, readings: np.ndarray) -> list[float]:
    return [*log[0][: log[1]], *(reading for reading in readings if reading > 5)]


def is_valid(log: tuple, readings: np.ndarray) -> bool:
    return len(_entries(log, readings)) <= len(log[0])


def judge_repair(result: tuple, log: tuple, readings: np.ndarray) -> str | None:
    (buffer, count), entries = result, _entries(log, readings)
    if count != len(entries) or len(buffer) < count:
        return f"the log must hold {len(entries)} entries"
    if not np.allclose(buffer, np.pad(entries, (0, len(buffer) - count))):
        return "the buffer must hold the old entries, then the spikes, then zeros"
    return None


def oracle(log: tuple, readings: np.ndarray) -> tuple | None:
    if not is_valid(log, readings):
        return None
    entries = _entries(log, readings)
    return np.array(entries + [0.0] * (len(log[0]) - len(entries))), len(entries)


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    def moment(name: str, count: int, spikes: int) -> Case:
        buffer, readings = np.zeros(size - 1), rng.uniform(0.1, 4.9, size)
        buffer[:count] = rng.uniform(5.1, 9, count)
        readings[rng.permutation(size)[:spikes]] += 5
        return Case(name, (buffer.round(1), count), readings.round(1))

    yield moment("a log with room to spare", 1, 2)
    yield moment("a quiet spell", 2, 0)
    yield moment("spikes that just fit", size - 3, 2)
    yield moment("one spike too many", size - 3, 3)
    yield moment("a storm on a full log", size - 1, size)

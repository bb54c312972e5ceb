import math
from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(tokens: np.ndarray) -> np.ndarray:
    result = np.zeros_like(tokens)
    for part in (slice(0, 3), slice(3, 6)):
        for position, token in enumerate(tokens):
            seen = tokens[: position + 1, part]
            interest = np.exp(seen @ token[part] / math.sqrt(3))
            result[position, part] = np.average(seen, axis=0, weights=interest)
    return result


def split_heads(tokens: np.ndarray) -> np.ndarray:
    return np.array([tokens[:, :3], tokens[:, 3:]])


def join_heads(heads: np.ndarray) -> np.ndarray:
    return np.hstack([heads[0], heads[1]])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    yield Case("a sentence", rng.uniform(-2, 2, (size, 6)).round(1))

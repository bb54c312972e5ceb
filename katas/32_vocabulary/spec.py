from collections.abc import Iterator

import numpy as np

from jaxcrimes.course import Case


def oracle(embeddings: np.ndarray, states: np.ndarray, words: np.ndarray) -> np.ndarray:
    rows = zip(states @ embeddings.T, words, strict=True)
    return np.array([np.logaddexp.reduce(scores - scores[word]) for scores, word in rows])


def cases(rng: np.random.Generator, size: int) -> Iterator[Case]:
    for name, scale in (("an unsure model", 1), ("a very sure model", 100)):
        embeddings = rng.uniform(-1, 1, (max(size, 5), 2)).round(1)
        states = (scale * rng.uniform(-1, 1, (size, 2))).round(1)
        yield Case(name, embeddings, states, rng.integers(len(embeddings), size=size))

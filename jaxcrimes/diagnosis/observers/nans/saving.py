"""Saves the inputs of the call that made the first NaN, so that it can be repeated by hand."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import jax
import numpy as np

from jaxcrimes._jax_compat.jaxprs import opened
from jaxcrimes.evidence.programs.contents import holds_numbers
from jaxcrimes.evidence.programs.replay import ProgramRun, array_of, as_inputs


def named_inputs(run: ProgramRun) -> dict[str, np.ndarray]:
    """By their paths in the arguments, such as `params['w']`."""
    arrays = list(map(array_of, as_inputs(run.jaxpr, run.inputs)))
    names = opened(run.jaxpr).debug_info.arg_names or ()
    if len(set(filter(None, names))) != len(arrays):
        names = tuple(f"input_{number}" for number in range(len(arrays)))
    return dict(zip(names, map(_plain, arrays), strict=True))


def _plain(array: Any) -> np.ndarray:
    """NumPy's files hold neither keys nor bfloat16."""
    numbers = np.array(array if holds_numbers(array) else jax.random.key_data(array))
    return numbers.astype(np.float32) if numbers.dtype.kind == "V" else numbers


def save(inputs: dict[str, np.ndarray], file: Path) -> str:
    """`np.savez` takes the names as keywords, beside two of its own."""
    taken = ("file", "allow_pickle")
    named: dict[str, Any] = {name + "_" * (name in taken): a for name, a in inputs.items()}
    with file.open("wb") as stream:
        np.savez(stream, **named)
    return str(file)

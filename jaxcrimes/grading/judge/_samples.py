"""What the worker is given in place of the spec: shapes, and a few inputs."""

from __future__ import annotations

import importlib
import sys
import threading
from typing import Any

from jaxcrimes.grading._trees import pack
from jaxcrimes.grading.judge._spec import SAMPLE_ROUND, load_spec, runs_unfused, signature
from jaxcrimes.processes import Report

_GROWTH_SIZES = [16, 32, 64]


def samples(
    report: Report, spec: str, kata: str, rules: dict[str, Any], seed: int
) -> dict[str, Any]:
    loaded = load_spec(spec, kata)
    growth_sizes = _GROWTH_SIZES if rules["fixed_graph"] else []
    sizes = [*rules["sizes"], *growth_sizes]
    cases = {size: loaded.cases(seed, size, SAMPLE_ROUND) for size in sizes}
    if "scipy.linalg" not in sys.modules:
        # Calling an exported program imports this; a quarter of a second that the worker can hide.
        threading.Thread(target=importlib.import_module, args=["scipy.linalg"]).start()
    return {
        "parameters": loaded.parameters,
        "growth_sizes": growth_sizes,
        "signatures": {size: signature(cases[size][0]) for size in sizes},
        "cases": [
            {"name": case.name, "arguments": pack(case.args), "unfused": runs_unfused(case)}
            for case in cases[sizes[0]]
        ],
    }

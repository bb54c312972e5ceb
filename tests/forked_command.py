"""A job for a forked child: the real command line, with the slow imports done before the fork."""

import contextlib
import importlib

from jaxcrimes._jax_compat.observing import missing_for_deep_runs
from jaxcrimes.cli import main

for name in (
    "jaxcrimes.cli._run",
    "jaxcrimes.diagnosis",
    "optax",
    "equinox",
    "flax.linen",
    "flax.nnx",
):
    # Flax can lag behind a new JAX, and then only the programs that use it should fail.
    with contextlib.suppress(ImportError):
        importlib.import_module(name)
missing_for_deep_runs()


def run(report, words):
    try:
        main(words, prog_name="jaxcrimes")
    except SystemExit as end:
        return end.code

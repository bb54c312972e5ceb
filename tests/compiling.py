"""The tests compile thousands of tiny programs, and run each a few times."""

import os
from pathlib import Path

import jax
import jaxlib

from jaxcrimes._jax_compat.quick_compiling import keep_compilations_in

SHARED_CACHE = "TESTS_SHARED_CACHE"


def shared_cache(name):
    """A folder that all the processes of this run of the tests share."""
    folder = Path(os.environ[SHARED_CACHE], name)
    folder.mkdir(exist_ok=True)
    return folder


def compile_quickly():
    """Share compilations between processes, and spend little on their machine code.

    XLA's own passes, which remove, move and fuse operations, run as they always do.
    """
    jax.config.update("jax_disable_most_optimizations", True)
    # XLA ends the process at a flag that it does not know, and later versions lack this one.
    if jaxlib.__version__.startswith("0.10."):
        os.environ["XLA_FLAGS"] = "--xla_cpu_use_fusion_emitters=false"
    keep_compilations_in(str(shared_cache("programs")))

"""Settings for a process that compiles many tiny programs for the CPU, and runs each a few times.

None of them changes what a program means. Without them grading is only slower.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import inspect
import io
import os
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any

import jax
import jaxlib

from jaxcrimes._jax_compat.capabilities import capability, private, require

# Bound now, since an answer may replace the name.
_update_setting = jax.config.update
_MOST_REMEMBERED = 200


@capability("plugin-search", without="Each grading looks for accelerators that it will not use.")
def _backends() -> ModuleType:
    module: ModuleType = private("xla_bridge")
    require(isinstance(module._plugins_registered, bool), "notes that it has looked for plugins")
    return module


@capability("compile-once", without="Grading compiles an eager loop again for each sample.")
def _compiler() -> ModuleType:
    module: ModuleType = private("compiler")
    parameters = inspect.signature(module.compile_or_get_cached).parameters
    needed = {"computation", "compile_options", "host_callbacks", "executable_devices"}
    require(needed <= parameters.keys(), "compiles through `compile_or_get_cached`")
    require(hasattr(module.xc.CompileOptions, "SerializeAsString"), "serializes its options")
    require(hasattr(module.ir.Operation, "write_bytecode"), "serializes its programs")
    return module


def favour_compile_time() -> None:
    """Call it before the backend starts. XLA still simplifies and fuses, and LLVM does little."""
    with contextlib.suppress(AttributeError):
        _update_setting("jax_disable_most_optimizations", True)
        _update_setting("jax_traceback_in_locations_limit", 0)
    # XLA ends the process at a flag that it does not know, and later versions lack this one.
    if jaxlib.__version__.startswith("0.10."):
        os.environ["XLA_FLAGS"] = "--xla_cpu_use_fusion_emitters=false"
    if backends := _backends.get():
        backends._plugins_registered = True  # type: ignore[attr-defined]


def compile_each_program_once() -> None:
    """JAX knows a loop by its body's identity, so a new closure is compiled again on each call."""
    if compiler := _compiler.get():
        remembering = _remembering(compiler.compile_or_get_cached)
        compiler.compile_or_get_cached = remembering  # type: ignore[attr-defined]


def _remembering(compile_program: Callable[..., object]) -> Callable[..., object]:
    signature = inspect.signature(compile_program)
    compiled: dict[object, object] = {}

    def key_of(*args: Any, **kwargs: Any) -> tuple[object, ...] | None:
        given = signature.bind(*args, **kwargs).arguments
        if given["host_callbacks"] or len(compiled) >= _MOST_REMEMBERED:
            return None
        given["computation"].operation.write_bytecode(program := io.BytesIO())
        options, devices = given["compile_options"], given["executable_devices"]
        return hashlib.sha256(program.getbuffer()).digest(), options.SerializeAsString(), *devices

    @functools.wraps(compile_program)
    def compile_once(*args: Any, **kwargs: Any) -> object:
        key = None
        # A JAX that passes something else here must cost time, and not a verdict.
        with contextlib.suppress(AttributeError, TypeError):
            key = key_of(*args, **kwargs)
        if key is None:
            return compile_program(*args, **kwargs)
        if key not in compiled:
            compiled[key] = compile_program(*args, **kwargs)
        return compiled[key]

    return compile_once


def keep_compilations_in(folder: str) -> None:
    """Even the smallest: an eager call compiles each of its operations, at 20 ms apiece."""
    with contextlib.suppress(AttributeError):
        _update_setting("jax_compilation_cache_dir", folder)
        _update_setting("jax_persistent_cache_min_compile_time_secs", 0.0)
        _update_setting("jax_persistent_cache_min_entry_size_bytes", -1)
    # Another worker may be in the middle of writing an entry, which is then compiled again.
    warnings.filterwarnings("ignore", module=r"jax\..*\.compiler")

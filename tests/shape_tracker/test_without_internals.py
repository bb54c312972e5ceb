"""With JAX's private parts gone or changed, the tracker does less and says so."""

import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import jax.numpy as jnp
import pytest

from jaxcrimes._jax_compat import capabilities, hooks, refused_calls, tracebacks, tracers
from jaxcrimes.shape_tracker import JaxShapeTracker

HERE = Path(__file__).parent
CAPABILITIES = [
    hooks.OPERATION_HOOKS,
    tracebacks.HIDDEN_FRAMES,
    tracers.WRAPPED_VALUES,
    tracers.TRACE_ARGUMENTS,
    refused_calls.REFUSED_CALLS,
]


@pytest.fixture
def probed_anew(monkeypatch):
    for capability in CAPABILITIES:
        for name, value in {"_probed": False, "_tools": None, "reason": ""}.items():
            monkeypatch.setattr(capability, name, value)
    return monkeypatch


@pytest.mark.parametrize("lacking", ["all", *(capability.name for capability in CAPABILITIES)])
def test_the_line_and_its_shapes_need_no_capability(lacking, probed_anew):
    probed_anew.setenv(capabilities.SWITCH, lacking)
    for program in sorted(HERE.glob("programs/*.py")):
        with pytest.raises((TypeError, ValueError)), JaxShapeTracker(quiet=True) as tracker:
            runpy.run_path(str(program))
        failure = tracker.failure
        assert failure.source.endswith("# fails")
        assert failure.inputs
        assert tracker.fault is None
        assert all("is unavailable (switched off" in note for note in failure.notes)
        assert ("operation-hooks" if lacking == "all" else lacking) in failure.notes[0]


def remove(patch):
    patch.delattr(capabilities.private("api"), "_post_hook_state")


def change_behaviour(patch):
    """The name is still there, but JAX's own code no longer goes through it."""
    stand_in = SimpleNamespace(**vars(capabilities.private("pjit")))
    patch.setitem(sys.modules, capabilities.private("pjit").__name__, stand_in)


@pytest.mark.parametrize("upgrade", [remove, change_behaviour])
def test_hooks_that_misbehave_are_not_installed_at_all(upgrade, probed_anew, capsys):
    x, w, bind = jnp.ones((2, 3)), jnp.ones((4, 5)), hooks.Primitive.bind
    upgrade(probed_anew)
    listener = hooks.Listener()
    assert hooks.add_listener(listener) is False
    hooks.remove_listener(listener)
    with pytest.raises(TypeError), JaxShapeTracker() as tracker:
        assert hooks.Primitive.bind is bind
        x @ w
    report = capsys.readouterr().err
    assert "axis 1 of `x` has 3 and axis 0 of `w` has 4" in report
    assert "`operation-hooks` is unavailable" in report
    assert tracker.history == ()


def test_every_probe_passes_here_whatever_the_settings_and_starts_no_backend():
    program = (
        "import jax\n"
        "from jaxcrimes._jax_compat import capabilities, hooks, refused_calls, tracers\n"
        "jax.config.update('jax_disable_jit', True)\n"
        "jax.config.update('jax_enable_x64', True)\n"
        "jax.config.update('jax_debug_nans', True)\n"
        f"for name in {[capability.name for capability in CAPABILITIES]}:\n"
        "    found = capabilities._declared[name]\n"
        "    assert found.available, found.reason\n"
        "jax.config.update('jax_num_cpu_devices', 2)\n"  # refused once a backend is running
    )
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")

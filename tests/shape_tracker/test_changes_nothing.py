"""A tracked program behaves as an untracked one does."""

import gc
import io
import pickle
import sys
import threading
import traceback
import weakref

import chex
import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

from jaxcrimes._jax_compat import hooks, tracebacks
from jaxcrimes._jax_compat.capabilities import private
from jaxcrimes.shape_tracker import JaxShapeTracker, _tracker, explain_shape_error
from jaxcrimes.shape_tracker.explaining import rules
from jaxcrimes.shape_tracker.recording import _recorder


def hook_state():
    patches = [*hooks.OPERATION_HOOKS.get().patches, *tracebacks.HIDDEN_FRAMES.get()]
    patched = [getattr(patch.owner, patch.name) for patch in patches]
    return [*patched, private("api", "_post_hook_state").value]


@pytest.fixture(autouse=True)
def every_hook_is_restored():
    before = hook_state()
    yield
    assert hook_state() == before


def mismatch():
    return jnp.ones((2, 3)) @ jnp.ones((4, 5))


def test_results_and_compilations():
    compilations = []

    def count(event, duration, **details):
        if "compilation_cache" not in event:
            compilations.append(event)

    def program():
        jax.clear_caches()
        compilations.clear()
        step = jax.jit(jax.grad(lambda x: lax.scan(lambda c, y: (c * y, c), 1.0, x)[0]))
        results = [step(jnp.arange(1.0, 4.0)).tolist() for _ in range(3)]
        return results, sorted(compilations)

    jax.monitoring.register_event_duration_secs_listener(count)
    try:
        untracked = program()
        with JaxShapeTracker():
            assert program() == untracked
    finally:
        jax.monitoring.unregister_event_duration_listener(count)
    assert any("backend_compile" in event for event in untracked[1])


@pytest.mark.parametrize("fail", [mismatch, lambda: lax.add(jnp.ones(2), jnp.ones(3))])
def test_the_exception(fail):
    def seen(context):
        with pytest.raises(TypeError) as raised, context:
            fail()
        error = raised.value
        frames = [(f.filename, f.lineno) for f in traceback.extract_tb(error.__traceback__)]
        return error.args, vars(error), frames

    assert seen(JaxShapeTracker(quiet=True)) == seen(io.StringIO())


def test_an_exception_caught_in_the_block_can_be_pickled():
    with JaxShapeTracker(), pytest.raises(TypeError) as raised:
        mismatch()
    assert pickle.loads(pickle.dumps(raised.value)).args == raised.value.args


def test_no_array_is_kept_alive():
    def work():
        x = jnp.ones((2, 3))
        y = jax.vmap(jnp.sin)(x)[0]
        references.extend(map(weakref.ref, (x, y)))
        y @ x

    references = []
    with JaxShapeTracker(history_len=0) as tracker:
        with pytest.raises(TypeError), JaxShapeTracker(quiet=True) as inner:
            work()
        gc.collect()
        assert [reference() for reference in references] == [None, None]
    assert inner.failure.inputs[0].shape == (3,)
    assert len(tracker.history) == 3


def test_no_tracer_is_kept_alive():
    def f(x):
        total, _ = lax.scan(lambda c, row: (c + jax.nn.relu(row).sum(), None), 0.0, x)
        return lax.cond(total > 0, jnp.sin, jnp.cos, total)

    with jax.checking_leaks(), JaxShapeTracker(history_len=0) as tracker:
        jax.make_jaxpr(jax.jit(jax.vmap(jax.grad(f))))(jnp.ones((2, 3, 4)))
    assert "relu" in [op.primitive for op in tracker.history]


def test_debug_nans_still_catches_a_warm_call():
    log, x = jax.jit(jnp.log), jnp.ones(2)
    with JaxShapeTracker(), jax.debug_nans(True):
        log(x), log(x)
        with pytest.raises(FloatingPointError):
            log(-x)


def raise_own_error(x):
    raise ValueError(f"the shape {x.shape} has the wrong size")


def assign_item(x):
    x[0] = 1


def unpack_a_list(x):
    _a, _b = [x]


OTHER_ERRORS = {
    "own error": raise_own_error,
    "own error under jit": jax.jit(raise_own_error),
    "branch on a tracer": jax.jit(lambda x: 1 if x[0] else 0),
    "branch on a traced vector": jax.jit(lambda x: 1 if x else 0),
    "traced shape": jax.jit(lambda x: jnp.zeros(x[0])),
    "traced reshape": jax.jit(lambda x: x.reshape(x[0], -1)),
    "traced slice": jax.jit(lambda x: x[: x[0]]),
    "traced slice size": jax.jit(lambda x: lax.dynamic_slice(x, (0,), (x[0],))),
    "traced axis": jax.jit(lambda x: x.sum(axis=x[0])),
    "traced arange": jax.jit(lambda x: jnp.arange(x[0])),
    "traced mask": jax.jit(lambda x: x[x > 0]),
    "traced repeat": jax.jit(lambda x: jnp.repeat(x, x)),
    "traced size": jax.jit(jnp.nonzero),
    "traced list index": jax.jit(lambda x: [1, 2][x[0]]),
    "traced number": jax.jit(lambda x: float(x)),
    "numpy on a tracer": jax.jit(lambda x: np.sum(np.asarray(x), axis=3)),
    "item assignment": assign_item,
    "dtype": lambda x: lax.add(x, 1.0),
    "gradient of integers": jax.grad(jnp.sum),
    "float index": lambda x: x[1.5],
    "list argument": lambda x: jnp.sum([1, 2], axis=0),
    "misspelt keyword": lambda x: jnp.sum(x, dim=0),
    "missing argument": lambda x: jnp.reshape(x),
    "unhashable static": lambda x: jax.jit(lambda shape: 0, static_argnums=0)([1]),
    "string argument": lambda x: jax.jit(lambda shape: 0)("a"),
    "in_axes count": lambda x: jax.vmap(jnp.add, in_axes=(0,))(x, x),
    "python unpacking": unpack_a_list,
    "python index": lambda x: (x,)[1],
    "numpy alone": lambda x: np.ones(2) + np.ones(3),
    "chex values": lambda x: chex.assert_trees_all_equal(x, x + 1),
    "key": lambda x: {}["shape"],
}


@pytest.mark.parametrize("name", OTHER_ERRORS)
def test_other_errors_print_nothing(name, capsys):
    errors = (TypeError, ValueError, LookupError, AssertionError)
    with pytest.raises(errors), JaxShapeTracker() as tracker:
        OTHER_ERRORS[name](jnp.arange(3))
    assert tracker.failure is None
    assert capsys.readouterr() == ("", "")
    with pytest.raises(errors) as raised:
        OTHER_ERRORS[name](jnp.arange(3))
    assert explain_shape_error(raised.value) is None


def test_a_caught_error_prints_nothing(capsys):
    with JaxShapeTracker() as tracker, pytest.raises(TypeError):
        mismatch()
    assert tracker.failure is None
    assert capsys.readouterr() == ("", "")


def test_nested_trackers_both_record_and_report_once(capsys):
    with pytest.raises(TypeError), JaxShapeTracker() as outer:
        jnp.zeros(1)
        with JaxShapeTracker() as inner:
            mismatch()
    assert (len(outer.history), len(inner.history)) == (3, 2)
    assert outer.failure == inner.failure
    assert capsys.readouterr().err.count("Shape error") == 1


def test_entering_again():
    tracker = JaxShapeTracker(quiet=True)
    with pytest.raises(TypeError), tracker:
        with tracker:
            jnp.zeros(1)
        mismatch()
    assert len(tracker.history) == 3
    with tracker:
        jnp.zeros(1)
    assert (len(tracker.history), tracker.failure) == (1, None)


def test_overlapping_threads_hear_only_themselves():
    entered, first_left = threading.Event(), threading.Event()
    second = JaxShapeTracker()

    def work():
        with second:
            entered.set()
            first_left.wait(30)
            jnp.cos(x)

    x = jnp.ones(2)
    thread = threading.Thread(target=work)
    with JaxShapeTracker() as first:
        thread.start()
        entered.wait(30)
        jnp.sin(x)
    jnp.tan(x)
    first_left.set()
    thread.join()
    assert [op.primitive for op in first.history + second.history] == ["sin", "cos"]


def test_under_a_trace_function():
    def trace(frame, event, argument):
        if event == "line":
            lines.add(frame.f_lineno)
        return trace if frame.f_code is mismatch.__code__ else None

    lines, before = set(), sys.gettrace()
    sys.settrace(trace)
    try:
        with pytest.raises(TypeError), JaxShapeTracker(quiet=True) as tracker:
            mismatch()
    finally:
        sys.settrace(before)
    assert lines == {tracker.failure.line}


def test_listeners_are_independent():
    class Names(hooks.Listener):
        def on_primitive(self, caller, primitive, args, params, result):
            names.append(primitive.name)

    names, listener, x = [], Names(), jnp.ones(2)
    with JaxShapeTracker() as tracker:
        assert hooks.add_listener(listener) is True
        lax.sin(x)
    lax.cos(x)
    hooks.remove_listener(listener)
    lax.tan(x)
    assert (list(dict.fromkeys(names)), len(tracker.history)) == (["sin", "cos"], 1)


def broken(*args):
    raise RuntimeError("a fault in the tracker")


def test_a_fault_in_recording_is_admitted(monkeypatch, capsys):
    monkeypatch.setattr(_recorder, "begin_step", broken)
    with pytest.raises(TypeError, match="contracting"), JaxShapeTracker():
        mismatch()
    assert "the history may be incomplete" in capsys.readouterr().err


def test_a_listeners_fault_is_admitted_once_even_if_nothing_fails(monkeypatch, capsys):
    monkeypatch.setattr(_recorder, "begin_step", broken)
    with JaxShapeTracker(quiet=True) as tracker:
        assert (jnp.ones(2) + 1).tolist() == [2, 2]
    assert tracker.fault is not None
    assert capsys.readouterr().err.count("The fault is in jaxcrimes") == 1


def test_a_rule_that_crashes_is_named_and_the_others_still_run(monkeypatch):
    monkeypatch.setattr(rules, "ARRAY_RULES", (broken, *rules.ARRAY_RULES))
    with pytest.raises(TypeError), JaxShapeTracker(quiet=True) as tracker:
        mismatch()
    assert tracker.failure.rule == "product-sizes"
    assert "`broken` could not run" in tracker.failure.notes[0]


@pytest.mark.parametrize("part", ["explain", "write_report"])
def test_a_fault_in_reporting_leaves_the_users_error(part, monkeypatch, capsys):
    monkeypatch.setattr(_tracker, part, broken)
    with pytest.raises(TypeError, match="contracting"), JaxShapeTracker():
        mismatch()
    assert "could not write its report" in capsys.readouterr().err


def test_sharded_and_custom_derivative_code_is_recorded_without_a_fault():
    @jax.custom_vjp
    def clipped(x):
        return x

    clipped.defvjp(lambda x: (x, None), lambda _, g: (jnp.clip(g, -1, 1),))
    mesh, rows = jax.sharding.Mesh(jax.devices(), "rows"), jax.P("rows")
    split = jax.shard_map(lambda x: clipped(x) * 3, mesh=mesh, in_specs=rows, out_specs=rows)
    with JaxShapeTracker(history_len=0) as tracker:
        gradient = jax.grad(lambda x: split(x).sum())(jnp.ones(8))
    assert gradient.tolist() == [1.0] * 8
    assert [op.inputs[0].shape for op in tracker.history if op.primitive == "mul"] == [(2,)]
    assert tracker.fault is None

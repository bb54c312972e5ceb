"""Every change that fits is listed with its meaning, and making it cures the program."""

import linecache
import runpy

import jax
import numpy as np
import pytest

from jaxcrimes.shape_tracker import JaxShapeTracker

HEADER = """\
import jax, jax.numpy as jnp, numpy as np
from jax import lax
from jax.numpy import concatenate as glue, matmul as times, mean as middle
def ramp(*shape): return jnp.asarray(np.sqrt(np.arange(1, np.prod(shape) + 1)).reshape(shape))
"""
PADDING_MASK = """\
scores = jnp.zeros((2, 4, 6, 6))
keep = jnp.arange(6) < jnp.array([[3], [3]])
mask = keep[:, None, :]
result = jnp.where(mask, scores, -1e9)"""
# Each program with its rule, and the code that each change puts in.
CASES = {
    PADDING_MASK: ("broadcast-sizes", "mask[:, None]", "mask[:, :, :, None]"),
    "x = ramp(2, 3, 3)\nresult = x * ramp(2)": ("broadcast-sizes", "ramp(2)[:, None, None]"),
    "x = ramp(3, 3, 4)\nv = ramp(3)\nresult = x * v": (
        *("broadcast-sizes", "v[:, None]", "v[:, None, None]", "x.mT"),
    ),
    "x = ramp(4, 3)\nt = 2 * middle(x, 1)\nresult = x / t": (
        *("broadcast-sizes", "middle(x, 1, keepdims=True)", "middle(x, 0)", "x.T"),
    ),
    "x = ramp(4, 3)\nresult = x - x.max(axis=-1, keepdims=False)": (
        "broadcast-sizes",
        *("x.max(axis=-1, keepdims=True)", "x.max(keepdims=False, axis=0)", "x.T"),
    ),
    "x = ramp(4, 3)\nresult = x / jnp.linalg.norm(x, 2, 1)": (
        "broadcast-sizes",
        *("jnp.linalg.norm(x, 2, 1, keepdims=True)", "jnp.linalg.norm(x, 2, 0)", "x.T"),
    ),
    "x = ramp(4, 3)\nt = lax.reduce_sum(x, (1,))\nresult = x / t": (
        *("broadcast-sizes", "t[:, None]", "x.T"),
    ),
    "a, b = ramp(4, 3), ramp(5, 3)\nresult = times(a, b + 1)": ("product-sizes", "(b + 1).T"),
    "q = ramp(2, 5, 3)\nk = jnp.transpose(q)\nresult = q @ k": ("product-sizes", "q.mT"),
    "a = ramp(4, 3)\nb = ramp(3, 2).transpose(1, 0)\nresult = a @ b": (
        *("product-sizes", "ramp(3, 2)"),
    ),
    "a, b = ramp(4, 3), ramp(4, 2)\nresult = glue([a, b])": (
        *("join-sizes", "glue([a, b], axis=1)"),
    ),
    "a, b = ramp(3, 3), ramp(3, 2)\nresult = glue([a, b], 0)": (
        *("join-sizes", "glue([a, b], 1)", "b.T"),
    ),
    "t, v = ramp(4, 3, 3), ramp(4, 3)\nresult = t.at[:].set(v)": (
        *("requested-shape", "v[:, None]", "v[:, :, None]"),
    ),
    "x, k = ramp(1, 8, 8, 3), ramp(5, 5, 3, 4)\n"
    "result = lax.conv_general_dilated(x, k, (1, 1), 'SAME')": (
        "convolution-channels",
        "lax.conv_general_dilated(x, k, (1, 1), 'SAME', "
        "dimension_numbers=('NHWC', 'HWIO', 'NHWC'))",
    ),
}


@pytest.fixture
def run(tmp_path):
    def run(source):
        (path := tmp_path / "program.py").write_text(source)
        linecache.clearcache()
        return runpy.run_path(str(path))["result"]

    return run


def failure_of(source, run):
    with pytest.raises((TypeError, ValueError)), JaxShapeTracker(quiet=True) as tracker:
        run(source)
    assert tracker.failure.notes == ()
    return tracker.failure


def changed(source, change):
    lines, span = source.splitlines(), change.span
    line = lines[span.line - 1]
    lines[span.line - 1] = line[: span.column] + change.replacement + line[span.end_column :]
    return "\n".join(lines)


@pytest.mark.parametrize("program", CASES, ids=lambda program: program.rpartition("= ")[2])
def test_each_change_cures_the_program_in_its_own_way(program, run):
    failure = failure_of(HEADER + program, run)
    mechanical = [change for change in failure.changes if change.span]
    assert (failure.rule, *(change.replacement for change in mechanical)) == CASES[program]
    assert all(change.description in failure.suggestion for change in failure.changes)
    results = [str(run(changed(HEADER + program, change)).tolist()) for change in mechanical]
    assert len(set(results)) == len(results)


def test_the_meaning_given_for_a_mask_is_what_it_does(run):
    keys, queries = failure_of(HEADER + PADDING_MASK, run).changes
    assert "varies along axes 0 and 3 of `scores`" in keys.description
    assert "varies along axes 0 and 2 of `scores`" in queries.description
    on_padding = [
        jax.nn.softmax(run(changed(HEADER + PADDING_MASK, change)))[0, 0, 0, 3:].sum()
        for change in (keys, queries)
    ]
    np.testing.assert_allclose(on_padding, [0, 0.5])


@pytest.mark.parametrize("name", ["batch", "weights", "params"])
def test_a_variables_name_decides_nothing(name, run):
    program = f"def f(a, {name}): return a @ {name}\nf(ramp(2, 3), ramp(5, 3))"
    advice = failure_of(HEADER + program, run).suggestion
    assert f"`{name}.T`" in advice
    assert f"If `{name}` is a batch, call `f` through `jax.vmap`" in advice


def test_a_function_of_the_users_is_not_taken_for_the_one_it_is_named_after(run):
    failure = failure_of(HEADER + "matmul = jnp.add\nmatmul(ramp(2, 3), ramp(2, 4))", run)
    assert failure.rule == "broadcast-sizes"


def test_in_axes_advice_is_given_only_where_one_entry_is_enough(run):
    program = "a, b, c = ramp(4), ramp(4), ramp(5, 4)\njax.vmap(lambda *x: x)(a, b, c)"
    assert [change.description for change in failure_of(HEADER + program, run).changes] == [
        "If axis 1 of `c` is its batch axis, give 1 as its entry in `in_axes`.",
        "If every call shares `c`, give None as its entry in `in_axes`.",
    ]

"""Programs that fail, each with the crime whose page explains its traceback, or None.

The labels are model-labelled. Run this file to get each traceback as Python, IPython and pytest
print it, in the folder that the argument names.
"""

import contextlib
import json
import runpy
import sys
import textwrap
import traceback
from pathlib import Path

IMPORTS = "import jax, jax.numpy as jnp, numpy as np\nfrom jax import lax\n"


def jitted(body):
    body = textwrap.indent(body, "    ")
    return f"@jax.jit\ndef step(x, n):\n{body}\n\nstep(jnp.arange(4.0), 2)"


def caught(program, handler):
    return f"try:\n{textwrap.indent(program, '    ')}\nexcept TypeError as error:\n    {handler}"


BRANCH = jitted("if n > 0:\n    return x")
PROGRAMS = {
    "if": ("branching", BRANCH),
    "if_inside_while": (
        "branching",
        jitted("def ok():\n    return n > 0 and n < 9\nwhile ok():\n    n -= 1"),
    ),
    "if_above_while": ("branching", jitted("if n:  # while it lasts\n    while x[0]:\n        n")),
    "while": ("loops", jitted("while x.sum() > n:\n    x = x / 2")),
    "while_float": ("loops", jitted("while float(x[0]) > 1:\n    x = x / 2")),
    "range": ("loops", jitted("for _ in range(n):\n    x = x + 1")),
    "float": ("scalars", jitted("return float(jnp.sum(x))")),
    "item": ("scalars", jitted("return x.max().item()")),
    "tolist": ("scalars", jitted("return x.tolist()")),
    "unique": ("dynamic-shapes", jitted("return jnp.unique(x)")),
    "where": ("dynamic-shapes", jitted("return jnp.where(x > n)")),
    "nonzero_method": ("dynamic-shapes", jitted("return x.nonzero()")),
    "linspace": ("dynamic-shapes", jitted("return jnp.linspace(0, 1, n)")),
    "eye": ("dynamic-shapes", jitted("return jnp.eye(n)")),
    "axis": ("dynamic-shapes", jitted("return x.mean(axis=n)")),
    "argmax": ("dynamic-shapes", jitted("return jnp.argmax(x, axis=n)")),
    "split": ("dynamic-shapes", jitted("return jnp.split(x, n)")),
    "top_k": ("dynamic-shapes", jitted("return lax.top_k(x, n)")),
    "numpy": ("numpy", jitted("return np.cumsum(np.asarray(x))")),
    "stored_in_numpy": ("numpy", jitted("table = np.zeros(4)\ntable[0] = x[0]")),
    "leak": ("side-effects", f"log = []\n{jitted('log.append(x * n)')}\nlog[0] + 1"),
    "static_list": ("static-arguments", "jax.jit(jnp.zeros, static_argnums=0)([2])"),
    "two_results": ("differentiation", "jax.grad(lambda w: (w, {'w': w}))(1.0)"),
    "float_bound": ("dtypes", "x = jnp.ones(4)\nx[len(x) / 2 :]"),
    "carry": ("dtypes", "lax.scan(lambda c, x: (c / 2, x), jnp.int32(1), jnp.ones(2))"),
    "update": ("shape-mismatch", "jnp.zeros((2, 5)).at[1].add(jnp.ones(2))"),
    "switch": ("shape-mismatch", "lax.switch(jnp.arange(2), [jnp.sin, jnp.cos], 1.0)"),
    "axis_name": ("batch-axes", "jax.jit(lambda g: lax.psum(g, 'devices'))(1.0)"),
    "no_key": ("key-handling", "jax.random.uniform(shape=(2,))"),
    "raised_from": ("branching", caught(BRANCH, "raise RuntimeError('no step') from error")),
    "second_crime": ("mutation", caught(BRANCH, "jnp.ones(2)[0] = 1")),
    "slip_in_handler": (None, caught(BRANCH, "{}['fallback']")),
    "own_key": (None, "def unlock(door, key):\n    pass\n\nunlock('front')"),
    "range_of_float": (None, jitted("for _ in range(len(x) / 2):\n    x = jnp.sin(x)")),
    "ragged": (None, "jnp.asarray([[1], [2, 3]])"),
    "numpy_alone": (None, "np.ones(6).reshape(4, 4)"),
    "numpy_truth": (None, "if np.ones(2) > 0:\n    pass"),
    "quoted": (None, "notes = {}\nnotes.get('Array has been deleted').strip()"),
    "assertion": (None, "assert not 'vmap got inconsistent sizes'"),
}


def from_python(path, filtering="auto"):
    import jax

    jax.config.update("jax_traceback_filtering", filtering)
    try:
        runpy.run_path(str(path))
    except Exception:
        return traceback.format_exc()


def from_ipython(program):
    from IPython import InteractiveShell

    shell, shown = InteractiveShell.instance(colors="linux"), []
    shell._showtraceback = lambda kind, error, lines: shown.append("\n".join(lines))
    shell.run_cell(IMPORTS + program, store_history=True)
    return shown[0]


def from_pytest(path, program):
    import pytest

    test, report = path.with_name(f"test_{path.name}"), path.with_suffix(".txt")
    test.write_text(f"{IMPORTS}\n\n\ndef test_it():\n{textwrap.indent(program, '    ')}\n")
    with report.open("w") as stream, contextlib.redirect_stdout(stream):
        pytest.main([str(test), "--disable-plugin-autoload", "-p", "no:cacheprovider"])
    return report.read_text()


if __name__ == "__main__":
    folder, printed = Path(sys.argv[1]), {}
    for name, (_, program) in PROGRAMS.items():
        path = folder / f"{name}_job.py"
        path.write_text(f"{IMPORTS}{program}\n")
        printed[name] = {
            "unfiltered": from_python(path, "off"),
            "filtered and unfiltered": from_python(path, "remove_frames"),
            "python": from_python(path),
            "ipython": from_ipython(program),
            "pytest": from_pytest(path, program),
        }
    (folder / "printed.json").write_text(json.dumps(printed))

"""PyTorch's spellings get their crime and JAX's spelling, and other errors get no wrong crime."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jaxcrimes.crimes import FOLLOW_THE_SHAPE
from jaxcrimes.diagnosis import Investigation

# PyTorch's spelling, its crime, and JAX's. The last is run too if it is a whole expression.
HABITS = [
    ("(x > 0).float()", "dtypes", "(x > 0).astype(jnp.float32)"),
    ("x.long()", "dtypes", "x.astype(jnp.int32)"),
    ("x.to(jnp.int32)", "dtypes", "x.astype(jnp.int32)"),
    ("x.view(2, -1)", "shape-mismatch", "x.reshape(2, -1)"),
    ("(x + x).view(-1)", "shape-mismatch", "(x + x).reshape(-1)"),
    ("x.unsqueeze(dim=0)", "shape-mismatch", "jnp.expand_dims(x, axis=0)"),
    ("x.permute(2, 0, 1)", "shape-mismatch", "x.transpose(2, 0, 1)"),
    ("x.transpose(-2, -1)", "shape-mismatch", "x.swapaxes(-2, -1)"),
    ("x.flatten(1)", "shape-mismatch", "x.reshape(*x.shape[:1], -1)"),
    ("x.size(0)", "shape-mismatch", "x.shape[0]"),
    ("x.sum(dim=0)", "shape-mismatch", "axis="),
    ("jax.nn.softmax(x, dim=0)", "shape-mismatch", "axis="),
    ("jnp.mean(x, axis=0, keepdim=True)", "shape-mismatch", "keepdims="),
    ("jnp.cat([x, x], dim=1)", "shape-mismatch", "jnp.concatenate([x, x], axis=1)"),
    ("jnp.zeros(2, 3)", "shape-mismatch", "jnp.zeros((2, 3))"),
    ("x.detach()", "differentiation", "jax.lax.stop_gradient(x)"),
    ("x.sum().backward()", "differentiation", "jax.grad("),
    ("x.grad", "differentiation", "jax.grad("),
    ("jnp.ones(3, requires_grad=True)", "differentiation", "argnums"),
    ("x.mul_(x + 1)", "mutation", "x = x * (x + 1)"),
    ("x.relu_()", "mutation", "assign it to `x`"),
    ("jax.random.manual_seed(3)", "key-handling", "key = jax.random.key(3)"),
    ("jnp.randn(3)", "key-handling", "jax.random.normal(key, shape)"),
    ("x.numpy()", None, "np.asarray(x)"),
    ("x.to('cuda')", None, "Drop it"),
    ("(x - 1).pow(2)", None, "(x - 1) ** 2"),
    ("x.softmax(dim=-1)", None, "jax.nn.softmax(x, axis=-1)"),
]
NOT_ABOUT_SHAPES = [
    "jnp.pad(x, 1, mode='sideways')",
    "jnp.linalg.norm(x[0], ord='widest')",
    "jnp.sum(x, axis=0.5)",
    "jnp.sort(x, kind='quick')",
    "jnp.quantile(x, 0.5, method='middle')",
    "jax.image.resize(x, (1, 1, 1), 'smooth')",
    "jnp.meshgrid(x[0, 0], indexing='rows')",
    "jnp.convolve(x[0, 0], x[0, 0], mode='wide')",
    "jnp.reshape(x, -1, order='K')",
    "jnp.take(x, 0, axis=0, mode='raise')",
    "jnp.mean(x, axes=0)",
    "jnp.arange(3, step=0)",
    "jnp.linspace(0, 1, -2)",
    "jax.lax.top_k(x, -1)",
    "x.shape.prod()",
    "x.reshap(-1)",
]


@pytest.fixture
def diagnosis_of(tmp_path):
    def diagnosis_of(code, transform):
        path = tmp_path / f"{transform.__name__}.py"
        path.write_text(f"def f(x):\n    return {code}\n")
        names = {"jax": jax, "jnp": jnp, "np": np}
        exec(compile(path.read_text(), str(path), "exec"), names)
        with pytest.raises(Exception), Investigation() as investigation:  # noqa: B017
            transform(names["f"])(jnp.ones((2, 3, 4)))
        return investigation.diagnosis

    return diagnosis_of


def eagerly(function):
    return function


@pytest.mark.parametrize(("code", "crime", "spelling"), HABITS, ids=[row[0] for row in HABITS])
def test_a_habit_gets_its_line_and_the_jax_spelling(code, crime, spelling, diagnosis_of):
    for transform in (eagerly, jax.jit):
        diagnosis = diagnosis_of(code, transform)
        assert [finding.crime for finding in diagnosis.findings] == [crime] * bool(crime)
        told = diagnosis.findings[0] if crime else diagnosis.unexplained
        assert told.line == 2
        assert spelling in (told.fix if crime else told.advice)
    if spelling.endswith((")", "]")) and "key" not in spelling and " = " not in spelling:
        eval(spelling, {"jax": jax, "jnp": jnp, "np": np, "x": jnp.ones((2, 3, 4))})


@pytest.mark.parametrize("code", ["[1].float()", "np.ones(3).sum(dim=0)", "'a'.size(0)"])
def test_other_objects_are_not_taken_for_jax_arrays(code, diagnosis_of):
    diagnosis = diagnosis_of(code, eagerly)
    assert (diagnosis.findings, diagnosis.unexplained) == ((), None)


@pytest.mark.parametrize("code", NOT_ABOUT_SHAPES)
def test_nobody_is_sent_after_a_shape_for_another_error(code, diagnosis_of):
    assert FOLLOW_THE_SHAPE not in [f.fix for f in diagnosis_of(code, jax.jit).findings]

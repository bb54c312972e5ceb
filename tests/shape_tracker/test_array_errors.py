"""Shape errors of array operations: the line, the words, the origin and the suggestion."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax


def test_matrix_product(explained):
    with explained("axis 1 of `z` has 64 and axis 0 of `weight` has 100") as tracker:
        x = jax.random.normal(jax.random.PRNGKey(0), (32, 128))
        y = x.reshape(32, 64, 2)  # origin
        z = jnp.sum(y, axis=2)
        weight = jax.random.normal(jax.random.PRNGKey(1), (100, 100))  # involved
        jnp.matmul(z, weight)  # fails
    assert tracker.failure.primitive == "dot_general"
    assert [(i.name, i.shape) for i in tracker.failure.inputs] == [
        ("z", (32, 64)),
        ("weight", (100, 100)),
    ]


def test_weights_stored_the_other_way_round(explained):
    with explained('axis 0 of `params["w"]` has 5', suggests='`params["w"].T` has shape (3, 5)'):
        x = jnp.ones((4, 3))
        params = {"w": jnp.ones((5, 3)), "b": jnp.ones(5)}  # origin
        _ = x @ params["w"] + params["b"]  # fails


def test_operands_that_are_calls(explained):
    def embed(x):
        return x[:, :2]  # origin

    with explained("axis 1 of `embed(x)` has 2 and axis 0 of `jnp.tanh(w)` has 3"):
        x, w = jnp.ones((4, 3)), jnp.ones((3, 5))
        _ = embed(x) @ jnp.tanh(w)  # fails


def test_numpy_operand_on_the_left(explained):
    with explained("axis 1 of `table` has 7 and axis 0 of `jnp.exp(w)` has 3"):
        table = np.ones((4, 7))  # involved
        w = jnp.ones((3, 5))
        _ = table @ jnp.exp(w)  # fails


def test_batched_keys_transposed_whole(explained):
    with explained("`q`", suggests="`.mT`"):
        q, k = jnp.ones((2, 5, 3)), jnp.ones((2, 5, 3))
        flipped = k.T  # origin
        _ = q @ flipped  # fails


def test_tensordot(explained):
    with explained("axis 0 of `a` has 4 and axis 1 of `b` has 5"):
        a, b = jnp.ones((4, 3)), jnp.ones((3, 5))
        jnp.tensordot(a, b, axes=([0], [1]))  # fails


def test_mean_without_keepdims_in_another_function(explained):
    def centre_of(x):
        return x.mean(axis=-1)  # origin

    with explained("axis 1 of `x` has 3 and axis 0 of `centre` has 4", suggests="keepdims=True"):
        x = jnp.ones((4, 3))
        centre = 2 * centre_of(x)
        for _ in range(30):
            jnp.ones(4) + 1
        x -= centre  # fails


def test_reduction_over_the_wrong_axis(explained):
    with explained("axis 0 of `totals` has 3", suggests="`axis=1`"):
        totals = jnp.ones((4, 3)).sum(0)  # origin
        _ = totals * jnp.ones(4)  # fails


def test_keepdims_is_not_suggested_if_a_later_line_would_undo_it(explained):
    with explained("`shifted`", suggests="`shifted[:, None]`"):
        x = jnp.ones((4, 3))
        shifted = x.sum(axis=1) + jnp.arange(4)
        _ = x / shifted  # fails


def test_where_with_a_short_mask(explained):
    with explained("axis 0 of `rising` has 5 and axis 0 of `prices` has 6"):
        prices = jnp.arange(6.0)
        changes = jnp.diff(prices)  # origin
        rising = changes > 0
        jnp.where(rising, prices, 0.0)  # fails


def test_einsum_with_a_batch_axis_too_many(explained):
    with explained("`x` has shape (2, 4, 3), but its subscripts `ij` name 2 axes"):
        x = jnp.stack([jnp.ones((4, 3))] * 2)  # origin
        jnp.einsum("ij,jk->ik", x, jnp.ones((3, 5)))  # fails


def test_reshape_in_a_method_chain(explained):
    with explained("shape (3, 5), which is 15 elements", "needs a multiple of 4"):
        grid = jnp.ones((3, 5))  # origin
        _ = (
            (grid + 1)  # a chain over several lines
            .reshape(-1, 4)  # fails
            .sum()
        )


def test_concatenate_along_the_wrong_axis(explained):
    with explained("axis 1 of `parts[0]` has 3 and axis 1 of `parts[1]` has 2", suggests="axis=1"):
        left = jnp.ones((4, 3))
        parts = [left, left[:, 1:]]  # origin
        jnp.concatenate(parts)  # fails


def test_concatenate_a_vector_to_a_matrix(explained):
    with explained("same number of axes", suggests="`bias[:, None]`"):
        x = jnp.ones((4, 3))
        bias = x[:, 0]  # origin
        jnp.concatenate([x, bias], axis=1)  # fails


def test_stack_ragged_windows(explained):
    with explained("axis 0 of `windows[0]` has 4 and axis 0 of `windows[2]` has 2"):
        signal = jnp.arange(10.0)
        windows = [signal[i : i + 4] for i in range(0, 10, 4)]  # origin
        jnp.stack(windows)  # fails


def test_update_of_a_row(explained):
    with explained("`row` has shape (4,), but the selected part of `table` has shape (3,)"):
        table = jnp.zeros((4, 3))
        row = table[:, 0] + 1  # origin
        table.at[0].set(row)  # fails


def test_axis_that_was_reduced_away(explained):
    with explained("`scores` has shape (4,), so it has no axis 1", suggests="keepdims"):
        scores = jnp.ones((4, 3)).max(axis=1)  # origin
        jnp.argmax(scores, axis=1)  # fails


def test_too_many_indices(explained):
    with explained("`flat` has shape (12,), so 1 axis, but is indexed on 2"):
        flat = jnp.ones((4, 3)).ravel()  # origin
        flat[:, 0]  # fails


def test_boolean_mask(explained):
    with explained("the mask `keep` has shape (3,)"):
        data = jnp.ones((4, 3))
        keep = data[0] > 0  # origin
        data[keep]  # fails


def test_unpacking_a_shape(explained):
    with explained("`image` has shape (2, 4, 3), so 3 axes, but the line unpacks 2"):
        image = jnp.ones((2, 4, 3))  # origin
        _rows, _columns = image.shape  # fails


def test_unpacking_keys(explained):
    with explained("has 2, but the line unpacks 3"):
        _a, _b, _c = jax.random.split(jax.random.key(0))  # fails


def test_shape_lookup(explained):
    with explained("`x` has shape (3,), so it has no axis 1"):
        x = jnp.ones((1, 3)).squeeze()  # origin
        x.shape[1]  # fails


def test_convolution_layout(explained):
    with explained("axis 1 of `images` has 8 and axis 1 of `kernel` has 5", suggests="NHWC"):
        images, kernel = jnp.ones((1, 8, 8, 3)), jnp.ones((5, 5, 3, 4))
        lax.conv_general_dilated(images, kernel, (1, 1), "SAME")  # fails


def test_convolution_without_a_batch_axis(explained):
    with explained("`image` has shape (3, 8, 8)", "`kernel` has shape (4, 3, 2, 2)"):
        kernel = jnp.ones((4, 3, 2, 2))
        image = jnp.ones((2, 3, 8, 8))[0]  # origin
        lax.conv(image, kernel, (1, 1), "SAME")  # fails


def test_solve(explained):
    with explained("`gram` has shape (4, 4)", "`target` has shape (3,)"):
        design = jnp.ones((4, 3))
        gram = design @ design.T  # involved
        target = design.T @ jnp.ones(4)
        jnp.linalg.solve(gram, target)  # fails


def test_inverse_of_a_rectangle(explained):
    with explained("`m` has shape (3, 2)"):
        m = jnp.eye(3)[:, :2]  # origin
        jnp.linalg.inv(m)  # fails


def test_random_with_a_batch_of_keys(explained):
    with explained("`keys` has shape (4,)"):
        keys = jax.random.split(jax.random.key(0), 4)  # origin
        jax.random.normal(keys, (3,))  # fails


def test_random_with_probabilities_of_another_shape(explained):
    with explained("`p` has shape (3,)"):
        p = jnp.full(3, 0.5)  # origin
        jax.random.bernoulli(jax.random.key(0), p, (4,))  # fails


def test_uneven_split(explained):
    with explained("`gates` has shape (2, 10)"):
        gates = jnp.ones((2, 3)) @ jnp.ones((3, 10))  # involved
        jnp.split(gates, 4, axis=1)  # fails


def test_lax_operation_on_different_ranks(explained):
    with explained("`a` has shape (4, 3)", "`b` has shape (3,)"):
        a, b = jnp.ones((4, 3)), jnp.ones(3)
        lax.add(a, b)  # fails


def test_python_number_from_a_vector(explained):
    with explained("`losses` has shape (4,)"):
        losses = jnp.ones((4, 3)).sum(1)  # origin
        float(losses)  # fails


def test_iterating_over_a_scalar(explained):
    with explained("`total` has shape ()"):
        total = jnp.ones(3).sum()  # origin
        for _ in total:  # fails
            pass


def test_unpacking_rows_in_a_loop(explained):
    with explained("axis 1 of `points` has 3, but the line unpacks 2", suggests="transpose"):
        points = jnp.ones((3, 2)).T  # origin
        for _x, _y in points:  # fails
            pass


def test_function_for_one_example_given_a_batch(explained):
    def area(image):
        rows, columns = image.shape  # fails
        return rows * columns

    with explained("`image` has shape (5, 4, 3)", suggests="call `area` through `jax.vmap`"):
        area(jnp.ones((5, 4, 3)))


def test_size_worked_out_from_an_earlier_mistake(explained):
    with explained("axis 1 of `flat` has 12"):
        weights = jnp.ones((9, 2))
        images = jnp.pad(jnp.ones((2, 3, 3)), ((0, 0), (0, 1), (0, 0)))  # involved
        images = images - 0.5
        images = images * 2
        images = jnp.tanh(images)
        flat = images.reshape(2, -1)  # origin
        _ = flat @ weights  # fails


def test_attention_with_heads_first(explained):
    with explained("`keys` has shape (2, 2, 5, 4)"):
        queries = jnp.ones((2, 5, 2, 4))
        keys = queries.transpose(0, 2, 1, 3)  # origin
        jax.nn.dot_product_attention(queries, keys, keys)  # fails


def test_comprehension_that_shadows_a_name(explained):
    with explained("axis 0 of `row` has 2 and axis 0 of `w` has 3"):
        row, w = jnp.ones(7), jnp.ones(3)
        _ = [row @ w for row in (w, row[:2])]  # fails


def test_unpacking_rows_of_an_expression(explained):
    with explained("axis 1 of `jnp.ones((1, 3))` has 3, but the line unpacks 2"):
        for _x, _y in jnp.ones((1, 3)):  # fails
            pass
